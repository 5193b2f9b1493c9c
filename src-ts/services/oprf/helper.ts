import { timingSafeEqual } from 'node:crypto';
import type { Channel } from '../../channel/channel.js';
import { createOprfHelper, type OprfHelper, type OprfHelperOptions } from '../../prf/oprf/helper.js';
import { Link } from '../../prf/oprf/link.js';
import type { Endpoint, ServiceContext } from '../../server/service.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import { boundedChannel, CHALLENGE_BYTES, logFailure, proofOf } from './socket.js';

/** A seed, with its name, its timer and its entry in a map. */
const BYTES_PER_TICKET = 1024;

async function serveIfSender(helper: OprfHelper, channel: Channel, context: ServiceContext): Promise<unknown> {
  const link = new Link(channel, 'peer', { timeoutMs: context.timeoutMs });
  try {
    const challenge = randomBytes(CHALLENGE_BYTES);
    const due = proofOf(context.secret, challenge);
    await link.send('challenge', challenge);
    if (!timingSafeEqual((await link.receive('proof')).last(due.length), due)) {
      throw new OtError('UNAUTHORIZED', 'the sender and the helper do not share a secret');
    }
  } catch (error) {
    link.refuse(error, 'helper');
    return error;
  }
  return helper.serveSender(channel);
}

export async function helperEndpoint(
  context: ServiceContext & { role: 'helper' },
  { ticketMs, maxTickets }: OprfHelperOptions,
): Promise<Endpoint> {
  const { backend, timeoutMs, logger, memory } = context;
  const reserve = () => memory.reserve(BYTES_PER_TICKET);
  const helper = await createOprfHelper({ ticketMs, maxTickets, timeoutMs, backend, reserve });
  return {
    accept(socket, { url }) {
      const channel = boundedChannel(socket, timeoutMs);
      const serving = url.searchParams.has('sender')
        ? serveIfSender(helper, channel, context)
        : helper.serveClient(channel);
      serving.then((error) => logFailure(logger, error));
    },
    close: helper.close,
  };
}
