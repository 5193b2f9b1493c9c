// The helper's part in a deck. The sender knows the order, so nothing that it can see here may depend on a position: a
// ticket outlives its receiver, every deck is read to its end, and draws are judged only after that.
import type { DealerKernels } from '../../kernels/generated/dealer.js';
import type { LookupCall, Message } from '../../lookup/wire.js';
import { type Client, progressReporter } from '../../rpc/host.js';
import type { Budget } from '../../util/budget.js';
import { bytesOf, toHex, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { Queue } from '../../util/queue.js';
import { Scope } from '../../util/scope.js';
import { deckBytesOf, deckIdOf, entryBytesOf, MAX_DRAWS, withinLimits } from '../format/deck.js';
import type { DeckSink, Offer } from '../format/offer.js';
import { type HeldDeck, heldBytesOf, holdDrawn, holdWhole, TICKET_BYTES } from './held-deck.js';

/** Fills the allowance beyond a receiver's draws. No deck has this position. */
const NO_DRAW = 0xffff_ffff;
/** A ticket with a larger allowance waits in a budget of its own, so that it cannot crowd out the small ones. */
const SMALL_TICKET_ROWS = 1024;
const MIN_WAITING_BYTES = 2 ** 21;
/** The longest typed array. */
const MAX_HELD_BYTES = 2 ** 32;
/** Few enough that a Helix lookup stays under a kilobyte. */
const PROGRESS_STEPS = 16;

export interface HelperLimits {
  /** How long a ticket waits for its deck. */
  ticketMs: number;
  /** How long a session waits for a draw. */
  sessionIdleMs: number;
}

/** A ticket that waits for the sender's offer. */
interface Ticket {
  terms: Message<'ticket'>;
  address: string;
  positions: Uint32Array;
  /** Ends when the offer comes, or the deck ends. */
  waiting: Scope;
  /** Holds the deck's memory. It does not end just because the receiver has left. */
  deck: Scope;
  /** Gets the deck once it is whole. */
  whole: Queue<{ held: HeldDeck; lifetimeMs: number }>;
  report(rows: number): void;
}

export class DeckHelper {
  readonly #kernels: DealerKernels;
  readonly #limits: HelperLimits;
  readonly #tickets = new Map<string, Ticket>();
  readonly #budgets: Record<'smallTickets' | 'largeTickets' | 'decks' | 'sessions', Budget>;

  /** @param memory Everything that the helper holds counts against this. */
  constructor(kernels: DealerKernels, memory: Budget, limits: HelperLimits) {
    // Anyone can send a ticket, so waiting ones get little memory.
    const waiting = Math.max(memory.limit / 16, MIN_WAITING_BYTES);
    this.#kernels = kernels;
    this.#limits = limits;
    this.#budgets = {
      smallTickets: memory.part(waiting, 'waiting tickets', waiting / 16),
      largeTickets: memory.part(waiting, 'large waiting tickets', waiting / 4),
      decks: memory,
      sessions: memory.part(memory.limit, 'sessions', memory.limit / 2),
    };
  }

  /** Whether some ticket still waits for its deck, or the one with this id does. */
  isWaiting(id?: string): boolean {
    return id === undefined ? this.#tickets.size > 0 : this.#tickets.has(id);
  }

  /** Serves the receiver: holds its positions, waits for the whole deck, and answers. */
  async serveTicket(call: LookupCall, terms: Message<'ticket'>, client: Client): Promise<undefined> {
    const { positions, deck, whole } = this.#register(call, terms, client);
    const dealt = whole.take();
    // Whenever the receiver leaves, the deck is still taken to its end, and only then freed.
    dealt.then(() => call.scope.defer(deck.end), call.scope.end);

    if (terms.draws > positions.length) throw new OtError('ALLOWANCE', `this deck allows ${positions.length} draws`);
    call.expectedBytes = 4 * terms.draws;
    await call.read(4 * terms.draws, bytesOf(positions));
    call.send({ type: 'held' });

    const { held, lifetimeMs } = await call.scope.race(dealt);
    call.scope.check();
    call.scope.endAfter(lifetimeMs, () => new OtError('CLOSED', "the deck's lifetime has expired"));
    call.send({ type: 'dealt' });
    await held.answer(call);
  }

  /** Serves the sender: takes its offer, or throws the refusal. Neither depends on the receiver's draws. */
  acceptOffer(offer: Offer): DeckSink {
    const ticket = this.#tickets.get(toHex(offer.id));
    if (!ticket) {
      throw new OtError(
        'NOT_FOUND',
        'no such ticket: it expired, or the receiver and the sender use different helpers',
      );
    }
    const { terms, address, positions, deck, whole, report } = ticket;
    const fail = (error: unknown): never => {
      deck.end(error);
      throw error;
    };
    let held: HeldDeck;
    ticket.waiting.end();
    try {
      // A sender that lied about the size must not learn whether a position falls inside it, so this comes first.
      for (const size of ['rows', 'rowBytes', 'allowance', 'session'] as const) {
        if (terms[size] === offer[size]) continue;
        throw new OtError('BAD_MESSAGE', `the receiver and the sender disagree on the deck's ${size}`, 'sender');
      }
      this.#budgets[terms.session ? 'sessions' : 'decks'].reserve(deck, heldBytesOf(terms), address);
      held = terms.session
        ? holdWhole(terms, this.#limits.sessionIdleMs)
        : holdDrawn(this.#kernels, deck, terms, positions);
    } catch (error) {
      return fail(error);
    } finally {
      wipe(positions);
    }

    let [received, complete] = [0, false];
    const checkLength = (fits: boolean): void => {
      if (!fits || deck.ended) fail(new OtError('BAD_MESSAGE', 'the deck has the wrong length', 'sender'));
    };
    return {
      write(bytes) {
        received += bytes.length;
        checkLength(received <= deckBytesOf(terms));
        held.take(bytes);
        report(Math.floor(received / entryBytesOf(terms)));
      },
      end() {
        checkLength(received === deckBytesOf(terms));
        complete = true;
        whole.put({ held, lifetimeMs: offer.lifetimeMs });
      },
      abort: (reason) => void (complete || deck.end(reason)),
    };
  }

  /** Frees a ticket whose request the sender has refused. Only its receiver knows the ticket itself. */
  withdraw({ ticket }: Message<'withdraw'>): void {
    this.#tickets
      .get(toHex(deckIdOf(this.#kernels, ticket)))
      ?.deck.end(new OtError('CLOSED', 'the ticket was withdrawn'));
  }

  close(): void {
    for (const { deck } of this.#tickets.values()) deck.end(new OtError('CLOSED', 'the helper is shutting down'));
  }

  #register(call: LookupCall, terms: Message<'ticket'>, client: Client): Ticket {
    if (!withinLimits(terms) || terms.allowance > Math.min(terms.rows, MAX_DRAWS)) {
      throw new OtError('LIMIT', "a ticket's sizes are outside the limits");
    }
    // A deck that could never fit is refused now, before the sender has charged for it.
    if (heldBytesOf(terms) > MAX_HELD_BYTES) throw new OtError('LIMIT', 'the helper holds at most 4 GiB of one deck');
    this.#budgets.decks.checkFits(heldBytesOf(terms));
    const id = toHex(deckIdOf(this.#kernels, terms.ticket));
    if (this.#tickets.has(id)) throw new OtError('UNAUTHORIZED', 'this ticket is already claimed');

    const { address } = client;
    const slots = terms.session ? 0 : terms.allowance;
    const deck = new Scope();
    const waiting = new Scope(deck);
    const budget = this.#budgets[slots > SMALL_TICKET_ROWS ? 'largeTickets' : 'smallTickets'];
    budget.reserve(waiting, TICKET_BYTES + 4 * slots, address);
    const expiry = deck.endAfter(
      this.#limits.ticketMs,
      () => new OtError('TIMEOUT', 'no deck came for this ticket', 'sender'),
    );
    waiting.defer(expiry.cancel);
    waiting.defer(() => this.#tickets.delete(id));

    const positions = new Uint32Array(slots).fill(NO_DRAW);
    const whole: Ticket['whole'] = new Queue();
    deck.defer((reason) => whole.end(reason));
    const report = progressReporter(call, client, terms.rows, PROGRESS_STEPS);
    const ticket = { terms, address, positions, waiting, deck, whole, report };
    this.#tickets.set(id, ticket);
    return ticket;
  }
}
