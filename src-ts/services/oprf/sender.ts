import { once } from 'node:events';
import { WebSocket } from 'ws';
import type { Channel } from '../../channel/channel.js';
import { MAX_FRAME_BYTES } from '../../channel/frames.js';
import type { Authorize } from '../../lookup/deck/sender.js';
import type { DarkMatterKey } from '../../prf/key.js';
import { Link } from '../../prf/oprf/link.js';
import { createOprfSender, type OprfSender, type TupleOptions } from '../../prf/oprf/sender.js';
import type { AuthorizeTuples } from '../../prf/oprf/sender-session.js';
import { endpointOf, type HelperAddress } from '../../server/helper-address.js';
import type { Endpoint, ServiceContext } from '../../server/service.js';
import { OtError } from '../../util/errors.js';
import { boundedChannel, CHALLENGE_BYTES, logFailure, proofOf } from './socket.js';

/** What `authorize` sees as the table. No table can have a slash in its name. */
const TABLE = '-/oprf';

/** A channel to the helper, which sends nothing before it has answered the helper's challenge. */
function dialHelper(address: HelperAddress, route: string, secret: string, timeoutMs: number): Channel {
  const url = endpointOf(address, 'oprf');
  url.searchParams.set('sender', '');
  url.searchParams.set('route', route);
  const socket = new WebSocket(url, { ca: address.ca, perMessageDeflate: false, maxPayload: MAX_FRAME_BYTES });
  socket.on('error', () => socket.terminate());
  const channel = boundedChannel(socket, timeoutMs);

  async function prove(): Promise<void> {
    await once(socket, 'open').catch((cause) => {
      throw new OtError('UNREACHABLE', 'the helper cannot be reached', 'helper', { cause });
    });
    const link = new Link(channel, 'helper', { timeoutMs });
    await link.send('proof', proofOf(secret, (await link.receive('challenge')).last(CHALLENGE_BYTES)));
  }
  const proved = prove();
  proved.catch(() => {}); // The first send hears of it, if there is one.
  return { ...channel, send: (message) => proved.then(() => channel.send(message)), close: () => socket.terminate() };
}

function asTuples(authorize: Authorize, address: string): AuthorizeTuples {
  return async ({ token, count }) => {
    const identity = await authorize(
      { id: crypto.randomUUID(), method: 'deck', token, table: TABLE, rows: count, session: true },
      { address },
    );
    return typeof identity === 'string' && identity !== '';
  };
}

export async function senderEndpoint(
  context: ServiceContext & { role: 'sender' },
  options: DarkMatterKey & TupleOptions,
): Promise<{ sender: OprfSender; accept: Endpoint['accept'] }> {
  const { secret, backend, timeoutMs, idleMs, logger } = context;
  const helper = (route: string): Channel => dialHelper(context.helper, route, secret, timeoutMs);
  const sender = await createOprfSender({ ...options, helper, timeoutMs, idleMs, backend });
  return {
    sender,
    accept(socket, { address }) {
      const authorize = context.authorize && asTuples(context.authorize, address);
      sender.serve(boundedChannel(socket, timeoutMs), { authorize }).then((error) => logFailure(logger, error));
    },
  };
}
