// The helper's role. The sender knows the order, so nothing that it can see here may depend on a position: a ticket
// outlives its receiver, every deck is read to its end, and draws are judged only after that.

import type { ReceiverKernels } from '../../kernels/generated/receiver.js';
import { Budget, Pool } from '../../util/budget.js';
import { bytesOf, toHex, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Call } from '../call.js';
import { type Holding, holdDrawn, holdingBytes, holdWhole, NO_DRAW } from '../helper/holding.js';
import { type Client, progressReporter, type Role } from '../host.js';
import type { DeckSink, Offer } from '../offer.js';
import type { Message } from '../wire.js';
import { deckBytesOf, deckIdOf, entryBytesOf, MAX_DRAWS, withinLimits } from './format.js';

/** What a ticket's own objects are charged at. */
export const TICKET_BYTES = 2048;
const SMALL_TICKET_SLOTS = 1024;
const MIN_WAITING_BYTES = 2 ** 21;
/** The longest typed array. */
const MAX_HOLDING_BYTES = 2 ** 32;
/** Few enough that a Helix lookup stays under a kilobyte. */
const PROGRESS_STEPS = 16;

export interface HelperLimits {
  maxMemoryBytes: number;
  /** How long a ticket waits for its deck. */
  ticketMs: number;
  /** How long a session waits for a draw. */
  sessionIdleMs: number;
}

interface Ticket {
  terms: Message<'ticket'>;
  address: string;
  positions: Uint32Array;
  report(rows: number): void;
  stopWaiting(): void;
  resolve(deck: HeldDeck): void;
  reject(reason: unknown): void;
}

interface HeldDeck {
  holding: Holding;
  lifetimeMs: number;
  free(): void;
}

export class Helper implements Role<'ticket'> {
  readonly name = 'helper';
  readonly opening = 'ticket';
  readonly maxCalls = 64;
  /** Everything that the helper holds counts against this. */
  readonly memory: Budget;

  readonly #kernels: ReceiverKernels;
  readonly #limits: HelperLimits;
  readonly #tickets = new Map<string, Ticket>();
  /** Anyone can send a ticket, so waiting ones get little memory, and large ones cannot crowd out the rest. */
  readonly #smallTickets: Pool;
  readonly #largeTickets: Pool;
  readonly #sessions: Pool;

  constructor(kernels: ReceiverKernels, limits: HelperLimits) {
    const cap = limits.maxMemoryBytes;
    const waiting = Math.max(cap / 16, MIN_WAITING_BYTES);
    this.#kernels = kernels;
    this.#limits = limits;
    this.memory = new Budget(cap, 'a deck');
    this.#smallTickets = new Pool(this.memory, waiting, waiting / 16, 'waiting tickets');
    this.#largeTickets = new Pool(this.memory, waiting, waiting / 4, 'large waiting tickets');
    this.#sessions = new Pool(this.memory, cap, cap / 2, 'sessions');
  }

  /** Whether some ticket still waits for its deck. */
  get waiting(): boolean {
    return this.#tickets.size > 0;
  }

  welcome(): Message {
    return { type: 'ready' };
  }

  async serve(call: Call, terms: Message<'ticket'>, client: Client): Promise<undefined> {
    const { positions, dealt } = this.#admit(call, terms, client);
    let expiry: ReturnType<typeof setTimeout> | undefined;
    try {
      if (terms.draws > positions.length) throw new OtError('ALLOWANCE', `this deck allows ${positions.length} draws`);
      call.expected = 4 * terms.draws;
      await Promise.race([call.read(bytesOf(positions.subarray(0, terms.draws))), dealt]);
      call.send({ type: 'held' });
      const deck = await Promise.race([dealt, call.ended.then((reason) => Promise.reject(reason))]);
      expiry = setTimeout(() => call.end(new OtError('CLOSED', "the deck's lifetime has expired")), deck.lifetimeMs);
      call.send({ type: 'dealt' });
      await deck.holding.answer(call);
      return undefined;
    } finally {
      clearTimeout(expiry);
      dealt.then((deck) => deck.free()).catch(() => {});
    }
  }

  /** Takes the sender's offer, or throws its refusal. Neither depends on the receiver's draws. */
  accept(offer: Offer): DeckSink {
    const ticket = this.#tickets.get(toHex(offer.id));
    if (!ticket) {
      throw new OtError(
        'NOT_FOUND',
        'no such ticket: it expired, or the receiver and the sender use different helpers',
      );
    }
    ticket.stopWaiting();
    try {
      return this.#sink(ticket, this.#hold(ticket, offer));
    } catch (error) {
      ticket.reject(error);
      throw error;
    } finally {
      wipe(ticket.positions);
    }
  }

  close(): void {
    for (const ticket of this.#tickets.values()) {
      ticket.stopWaiting();
      ticket.reject(new OtError('CLOSED', 'the helper is shutting down'));
    }
  }

  #admit(call: Call, terms: Message<'ticket'>, client: Client): { positions: Uint32Array; dealt: Promise<HeldDeck> } {
    if (!withinLimits(terms) || terms.allowance > Math.min(terms.rows, MAX_DRAWS)) {
      throw new OtError('LIMIT', "a ticket's sizes are outside the limits");
    }
    const id = toHex(deckIdOf(this.#kernels, terms.ticket));
    if (this.#tickets.has(id)) throw new OtError('UNAUTHORIZED', 'this ticket is already claimed');

    const slots = terms.session ? 0 : terms.allowance;
    const { address } = client;
    const pool = slots > SMALL_TICKET_SLOTS ? this.#largeTickets : this.#smallTickets;
    const release = pool.reserve(address, TICKET_BYTES + 4 * slots);

    const positions = new Uint32Array(slots).fill(NO_DRAW);
    const dealt = new Promise<HeldDeck>((resolve, reject) => {
      const stopWaiting = (): void => {
        clearTimeout(expiry);
        this.#tickets.delete(id);
        release();
      };
      const expiry = setTimeout(() => {
        stopWaiting();
        reject(new OtError('TIMEOUT', 'no deck came for this ticket', 'sender'));
      }, this.#limits.ticketMs);
      const report = progressReporter(call, client, terms.rows, PROGRESS_STEPS);
      this.#tickets.set(id, { terms, address, positions, report, stopWaiting, resolve, reject });
    });
    return { positions, dealt };
  }

  #hold({ terms, address, positions }: Ticket, offer: Offer): HeldDeck {
    // Before any position is looked at: a sender that lied about the size must not learn whether one falls inside it.
    for (const size of ['rows', 'rowBytes', 'allowance', 'session'] as const) {
      if (terms[size] !== offer[size]) {
        throw new OtError('BAD_MESSAGE', `the receiver and the sender disagree on the deck's ${size}`, 'sender');
      }
    }
    const bytes = TICKET_BYTES + holdingBytes(terms);
    const release = terms.session ? this.#sessions.reserve(address, bytes) : this.memory.reserve(bytes);
    try {
      if (bytes > MAX_HOLDING_BYTES) throw new OtError('LIMIT', 'the helper holds at most 4 GiB of one deck');
      const holding = terms.session
        ? holdWhole(terms, this.#limits.sessionIdleMs)
        : holdDrawn(this.#kernels, terms, positions, terms.draws);
      const free = (): void => {
        holding.close();
        release();
      };
      return { holding, lifetimeMs: offer.lifetimeMs, free };
    } catch (error) {
      release();
      throw error;
    }
  }

  #sink({ terms, report, resolve, reject }: Ticket, deck: HeldDeck): DeckSink {
    let [received, over] = [0, false];
    const abort = (reason: unknown): void => {
      if (over) return;
      over = true;
      deck.free();
      reject(reason);
    };
    const checkLength = (fits: boolean): void => {
      if (fits && !over) return;
      const error = new OtError('BAD_MESSAGE', 'the deck has the wrong length', 'sender');
      abort(error);
      throw error;
    };
    return {
      write(bytes) {
        received += bytes.length;
        checkLength(received <= deckBytesOf(terms));
        deck.holding.take(bytes);
        report(Math.floor(received / entryBytesOf(terms)));
      },
      end() {
        checkLength(received === deckBytesOf(terms));
        over = true;
        resolve(deck);
      },
      abort,
    };
  }
}
