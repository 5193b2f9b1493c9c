import type { Channel } from '../../channel/channel.js';
import { loadDarkmatterKernels } from '../../kernels/generated/darkmatter.js';
import type { Backend } from '../../kernels/kernels.js';
import { checkInteger } from '../../util/arguments.js';
import type { Budget } from '../../util/budget.js';
import { toHex, wipe } from '../../util/bytes.js';
import { DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS } from '../../util/deadline.js';
import { OtError } from '../../util/errors.js';
import { checkOptions } from '../../util/options.js';
import { randomBytes } from '../../util/random.js';
import { Scope } from '../../util/scope.js';
import { Suite } from '../suite.js';
import { senderShares } from './tuples.js';
import {
  check,
  checkCount,
  converse,
  MAX_TUPLES,
  type Message,
  type OprfCall,
  SEED_BYTES,
  TICKET_BYTES,
} from './wire.js';

/** A seed, with its name, its timer and its entry in a map. */
const BYTES_PER_TICKET = 1024;

export interface OprfHelperOptions {
  /** How long a seed waits for its client. 20 seconds by default. */
  ticketMs?: number;
  /** The most seeds that wait at once. 65,536 by default. */
  maxTickets?: number;
  /** The longest silence to wait through. 30 seconds by default. */
  timeoutMs?: number;
  backend?: Backend;
  /** @internal Tickets count against this. */
  memory?: Budget;
  /** @internal Runs before an order is taken, and throws unless the call leads to the sender. */
  verifySender?(call: OprfCall): Promise<void>;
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
  checkOptions('createOprfHelper', options, 'ticketMs maxTickets timeoutMs backend memory verifySender');
  const { ticketMs = 20_000, maxTickets = 65_536, timeoutMs = DEFAULT_TIMEOUT_MS, memory, verifySender } = options;
  for (const [name, limit] of Object.entries({ ticketMs, maxTickets, timeoutMs })) {
    checkInteger(name, limit, 1, MAX_TIMEOUT_MS);
  }
  const kernels = await loadDarkmatterKernels(options.backend);
  const life = new Scope();
  const tickets = new Map<string, { seed: Uint8Array; scope: Scope }>();

  /** Draws a client's seed, and keeps it until it is claimed or expires. */
  function issue(ticket: Uint8Array): Uint8Array {
    life.check();
    if (tickets.size >= maxTickets) throw new OtError('BUSY', 'too many tickets are waiting', 'helper');
    const scope = new Scope();
    memory?.reserve(scope, BYTES_PER_TICKET);
    const [name, seed] = [toHex(ticket), randomBytes(SEED_BYTES)];
    tickets.set(name, { seed, scope });
    scope.endAfter(ticketMs, () => {});
    scope.defer(() => {
      tickets.delete(name);
      wipe(seed);
    });
    return seed;
  }

  async function deal(call: OprfCall): Promise<Message> {
    await verifySender?.(call);
    const order = await call.next('order');
    const [suite, count] = [new Suite(kernels, order.params), checkCount(call, order, MAX_TUPLES.helper)];
    try {
      check(call, order, order.mask.length === 2 * suite.bytes, 'has the wrong length');
      const [ticket, seed] = [randomBytes(TICKET_BYTES), randomBytes(SEED_BYTES)];
      const bytes = senderShares(suite, { ...order, count }, issue(ticket), seed);
      call.scope.defer(() => wipe(seed, bytes));
      return { type: 'dealt', ticket, seed, bytes };
    } finally {
      wipe(order.mask);
    }
  }

  /** The sender knows the ticket too. If it claims the seed, the client gets none, and so never uses it. */
  async function redeem(call: OprfCall): Promise<Message> {
    const held = tickets.get(toHex((await call.next('claim')).ticket));
    if (!held) throw new OtError('NOT_FOUND', 'the ticket is unknown, used or expired', 'helper');
    const seed = held.seed.slice();
    held.scope.end();
    call.scope.defer(() => wipe(seed));
    return { type: 'seed', seed };
  }

  async function serve(channel: Channel, answer: (call: OprfCall) => Promise<Message>): Promise<unknown> {
    const scope = new Scope(life);
    const { call } = converse(channel, scope, { party: 'peer', timeoutMs, role: 'helper' });
    try {
      // The other end may hang up as soon as it has its answer.
      await call.flush(await answer(call)).catch(() => {});
      scope.end();
      return undefined;
    } catch (error) {
      scope.end(error);
      return error;
    }
  }

  return {
    serveSender: (channel) => serve(channel, deal),
    serveClient: (channel) => serve(channel, redeem),
    close() {
      life.end(new OtError('CLOSED', 'the helper is closed', 'helper'));
      for (const { scope } of tickets.values()) scope.end();
    },
  };
}
