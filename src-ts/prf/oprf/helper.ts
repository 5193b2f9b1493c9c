import type { Channel } from '../../channel/channel.js';
import { loadDarkmatterKernels } from '../../kernels/generated/darkmatter.js';
import type { Backend } from '../../kernels/kernels.js';
import { checkInteger } from '../../util/arguments.js';
import { toHex, wipe } from '../../util/bytes.js';
import { DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS } from '../../util/deadline.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import { PARAMS } from '../params.js';
import { Suite } from '../suite.js';
import { Link } from './link.js';
import { senderShares } from './tuples.js';
import { FLAG, MAX_TUPLES, SEED_BYTES, TICKET_BYTES } from './wire.js';

export interface OprfHelperOptions {
  /** How long a seed waits for its client. 20 seconds by default. */
  ticketMs?: number;
  /** The most seeds that wait at once. 65,536 by default. */
  maxTickets?: number;
  /** The longest silence to wait through. 30 seconds by default. */
  timeoutMs?: number;
  backend?: Backend;
  /** @internal Charges a ticket to a budget, and returns what refunds it. */
  reserve?(): () => void;
}

/**
 * The dealer of the experimental, semi-honest OPRF. With the sender it can read queries, and with any client the key.
 * Both methods take a private channel, close it, and resolve with the error that ended the exchange, if one did.
 */
export interface OprfHelper {
  /** Takes one order for tuples. The caller must have made sure that the channel leads to the sender. */
  serveSender(channel: Channel): Promise<unknown>;
  /** Gives a client the seed that its ticket names, once. */
  serveClient(channel: Channel): Promise<unknown>;
  /** Drops every ticket, and ends the exchanges under way. */
  close(): void;
}

/** Experimental and semi-honest: the helper's role in the OPRF on the Dark Matter weak PRF, over any channels. */
export async function createOprfHelper(options: OprfHelperOptions = {}): Promise<OprfHelper> {
  const { ticketMs = 20_000, maxTickets = 65_536, timeoutMs = DEFAULT_TIMEOUT_MS, reserve } = options;
  for (const [name, limit] of Object.entries({ ticketMs, maxTickets, timeoutMs })) {
    checkInteger(name, limit, 1, MAX_TIMEOUT_MS);
  }
  const kernels = await loadDarkmatterKernels(options.backend);
  const tickets = new Map<string, { seed: Uint8Array; drop(): void }>();
  const exchanges = new Set<AbortController>();
  let closed: OtError | undefined;

  /** Draws a client's seed, and keeps it until it is claimed or expires. */
  function issue(ticket: Uint8Array): Uint8Array {
    if (closed) throw closed;
    if (tickets.size >= maxTickets) throw new OtError('BUSY', 'too many tickets are waiting', 'helper');
    const [release, name, seed] = [reserve?.(), toHex(ticket), randomBytes(SEED_BYTES)];
    const timer = setTimeout(drop, ticketMs);
    function drop(): void {
      clearTimeout(timer);
      tickets.delete(name);
      wipe(seed);
      release?.();
    }
    tickets.set(name, { seed, drop });
    return seed;
  }

  async function deal(link: Link): Promise<void> {
    const order = await link.receive('order');
    order.version();
    const suite = new Suite(kernels, order.oneOf(PARAMS));
    const [knownKey, count, mask] = [order.oneOf(FLAG), order.count(MAX_TUPLES.helper), order.last(2 * suite.bytes)];
    const [ticket, senderSeed] = [randomBytes(TICKET_BYTES), randomBytes(SEED_BYTES)];
    let shares: Uint8Array | undefined;
    try {
      shares = senderShares(suite, { count, mask, knownKey }, issue(ticket), senderSeed);
      await link.send('dealt', ticket, senderSeed, shares);
    } finally {
      wipe(mask, senderSeed, shares);
    }
  }

  /** The sender knows the ticket too. If it claims the seed, the client gets none, and so never uses it. */
  async function redeem(link: Link): Promise<void> {
    const claim = await link.receive('claim');
    claim.version();
    const held = tickets.get(toHex(claim.last(TICKET_BYTES)));
    if (!held) throw new OtError('NOT_FOUND', 'the ticket is unknown, used or expired', 'helper');
    const sent = link.send('seed', held.seed);
    held.drop();
    await sent;
  }

  async function serve(channel: Channel, exchange: (link: Link) => Promise<void>): Promise<unknown> {
    const ending = new AbortController();
    const link = new Link(channel, 'peer', { timeoutMs, signal: ending.signal });
    exchanges.add(ending);
    try {
      if (closed) throw closed;
      await exchange(link);
      link.close();
      return undefined;
    } catch (error) {
      link.refuse(error, 'helper');
      return error;
    } finally {
      exchanges.delete(ending);
    }
  }

  return {
    serveSender: (channel) => serve(channel, deal),
    serveClient: (channel) => serve(channel, redeem),
    close() {
      closed ??= new OtError('CLOSED', 'the helper is closed', 'helper');
      for (const ending of exchanges) ending.abort(closed);
      for (const { drop } of tickets.values()) drop();
    },
  };
}
