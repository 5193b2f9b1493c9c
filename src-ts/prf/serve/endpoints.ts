// Puts the OPRF's sender and helper on a server's sockets.
import '../../channel/ws-in-next.js';
import { once } from 'node:events';
import type { Logger } from 'pino';
import { WebSocket } from 'ws';
import type { Channel } from '../../channel/channel.js';
import { MAX_FRAME_BYTES } from '../../rpc/codec.js';
import { acceptedChannel } from '../../server/accepted-socket.js';
import { checkTag, tagOf } from '../../server/secret.js';
import { endpointOf, type ServerAddress } from '../../server/server-address.js';
import type { Endpoint, ServiceContext } from '../../server/service.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import type { DarkMatterKey } from '../key.js';
import { createOprfHelper, type OprfHelperOptions } from '../oprf/helper.js';
import { createOprfSender, type OprfSender } from '../oprf/sender.js';
import type { SessionSettings } from '../oprf/sender-session.js';
import type { TupleOptions } from '../oprf/tuple-options.js';
import { CHALLENGE_BYTES, type OprfCall } from '../oprf/wire.js';

/** What `authorize` sees as the table. No table can have a slash in its name. */
const TABLE = '-/oprf';

const PROOF_LABEL = 'oprf1/sender';

function logFailure(logger: Logger, error: unknown): void {
  if (error instanceof OtError) logger.info({ outcome: error.code, reason: error.message }, 'oprf');
  else if (error !== undefined) logger.error({ err: error }, 'internal error');
}

function dialHelper(address: ServerAddress, route: string): Channel & { opened: Promise<unknown> } {
  const url = endpointOf(address, 'oprf');
  url.searchParams.set('sender', '');
  url.searchParams.set('route', route);
  const socket = new WebSocket(url, { ca: address.ca, perMessageDeflate: false, maxPayload: MAX_FRAME_BYTES });
  socket.on('error', () => socket.terminate());
  const opened = once(socket, 'open').catch((cause) => {
    throw new OtError('UNREACHABLE', 'the helper cannot be reached', 'helper', { cause });
  });
  return { ...acceptedChannel(socket), opened, close: () => socket.terminate() };
}

export async function senderEndpoint(
  { secret, backend, timeoutMs, idleMs, logger, admit, helper }: ServiceContext & { role: 'sender' },
  options: DarkMatterKey & TupleOptions,
): Promise<{ sender: OprfSender; accept: Endpoint['accept'] }> {
  async function prove(call: OprfCall): Promise<void> {
    call.send({ type: 'proof', proof: tagOf(secret, PROOF_LABEL, (await call.next('challenge')).challenge) });
  }
  const dial = helper && ((route: string) => dialHelper(helper, route));
  const sender = await createOprfSender({ ...options, helper: dial, prove, timeoutMs, idleMs, backend });
  return {
    sender,
    accept({ channel, address }) {
      const admitTuples: SessionSettings['admit'] = (scope, { token, count }, make) => {
        const request = { method: 'deck', token, table: TABLE, rows: count, session: true } as const;
        return admit(scope, request, { address }, ({ markDelivered }) => make(markDelivered));
      };
      sender.serve(channel(), { admit: admitTuples }).then((error) => logFailure(logger, error));
    },
  };
}

export async function helperEndpoint(
  { secret, backend, timeoutMs, logger, memory }: ServiceContext & { role: 'helper' },
  { ticketMs, maxTickets }: OprfHelperOptions,
): Promise<Endpoint> {
  async function verifySender(call: OprfCall): Promise<void> {
    const challenge = randomBytes(CHALLENGE_BYTES);
    call.send({ type: 'challenge', challenge });
    checkTag(secret, PROOF_LABEL, challenge, (await call.next('proof')).proof);
  }
  const helper = await createOprfHelper({ ticketMs, maxTickets, timeoutMs, backend, memory, verifySender });
  return {
    accept({ channel, url }) {
      const serve = url.searchParams.has('sender') ? helper.serveSender : helper.serveClient;
      serve(channel()).then((error) => logFailure(logger, error));
    },
    close: helper.close,
  };
}
