import type { ReceiverKernels } from '../../kernels/generated/receiver.js';
import type { Backend } from '../../kernels/kernels.js';
import { checkInteger } from '../../util/arguments.js';
import { utf8 } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { Scope } from '../../util/scope.js';
import type { Call } from '../call.js';
import { DECKS_PER_LINK, MAX_DRAWS } from '../deck/format.js';
import type { TableLayout } from '../deck/table/layout.js';
import type {
  BatchOptions,
  CallOptions,
  ConnectOptions,
  Progress,
  Receiver,
  Session,
  SessionOptions,
  TableInfo,
} from '../types.js';
import { MAX_TEXT_BYTES, type Message, type ServerRole } from '../wire.js';
import { type Batch, drawBatch, rowsPerLookup, type Wanted } from './batch.js';
import { exchangeDeck } from './exchange.js';
import { Hand } from './hand.js';
import { KnownTable, replaced } from './known-table.js';
import { Reader } from './reader.js';
import { Remote, type RemoteOptions } from './remote.js';
import { helixOrder, priorityOrder } from './secret-order.js';
import { DeckSession } from './session.js';
import { Turns } from './turns.js';

/** A receiver's options, checked, with a way to reach each server in place of its URL. */
export interface Settings<T> extends Pick<ConnectOptions<T>, 'token' | 'expect' | 'onMessage'> {
  kernels: ReceiverKernels;
  servers: Record<ServerRole, Pick<RemoteOptions, 'dial' | 'pin'>>;
  route: Uint8Array;
  unconditional: boolean;
  decode: (record: Uint8Array) => T;
  timeoutMs: number;
}

/** What one deck is to be. */
interface Plan {
  layout: TableLayout;
  kind: Message<'request'>['kind'];
  allowance: number;
  /** The most rows that will be drawn. */
  capacity: number;
}

export class LookupReceiver<T> extends Reader<T> implements Receiver<T> {
  readonly stats = { bytesSent: 0, bytesReceived: 0 };
  readonly #settings: Settings<T>;
  readonly #life = new Scope();
  readonly #turns = new Turns(DECKS_PER_LINK);
  readonly #sender: Remote;
  readonly #helper: Remote;
  /** The failures that came from the sender's announcing a new table. */
  readonly #replacements = new WeakSet<object>();
  readonly #table: KnownTable;

  static async connect<T>(settings: Settings<T>, signal: AbortSignal | undefined): Promise<Receiver<T>> {
    const receiver = new LookupReceiver(settings);
    const stopFollowing = receiver.#life.follow(signal);
    try {
      await Promise.all([receiver.#sender.link(), receiver.#helper.link()]);
      receiver.layout();
      return receiver;
    } catch (error) {
      receiver.#life.end(error);
      throw error;
    } finally {
      stopFollowing();
    }
  }

  private constructor(settings: Settings<T>) {
    super(settings.kernels, settings.decode);
    this.#settings = settings;
    this.#table = new KnownTable(settings.expect);
    this.#sender = this.#remote('sender');
    this.#helper = this.#remote('helper');
  }

  get backend(): Backend {
    return this.kernels.backend;
  }

  get info(): TableInfo {
    return this.#table.info;
  }

  /** A key means the same in a new version of the table, as an index does not, so this restarts once. */
  override async lookupMany(
    keys: readonly (string | Uint8Array)[],
    options?: BatchOptions,
  ): Promise<(T | undefined)[]> {
    try {
      return await super.lookupMany(keys, options);
    } catch (error) {
      if (!this.#replacements.has(error as object) || this.#table.latest.form !== 'keyed') throw error;
      return super.lookupMany(keys, options);
    }
  }

  async session(options: SessionOptions = {}): Promise<Session<T>> {
    const layout = this.layout();
    if (this.#settings.unconditional) throw new OtError('UNSUPPORTED', 'unconditional mode has no sessions');
    const rows = rowsPerLookup(layout);
    const { lookups = Math.max(1, Math.floor(Math.min(this.#table.latest.allowance, MAX_DRAWS) / rows)) } = options;
    checkInteger('lookups', lookups, 1, MAX_DRAWS);
    const allowance = Math.min(rows * lookups, layout.rows);
    this.#checkAllowance(allowance, this.#mostRows(layout));
    const plan: Plan = { layout, kind: 'session', allowance, capacity: allowance };
    const { hand, helper, stopFollowing } = await this.#deck(plan, options, () => {});
    stopFollowing();
    return new DeckSession(this.kernels, this.decode, hand, helper, lookups);
  }

  async close(): Promise<void> {
    this.#life.end(new OtError('CLOSED', 'this receiver is closed'));
  }

  protected layout(): TableLayout {
    this.#life.check();
    return this.#table.forCall();
  }

  protected async draw({ layout, indices, single, padded }: Wanted, options: BatchOptions): Promise<Batch> {
    const most = this.#mostRows(layout);
    const { allowance: asked = most } = options;
    checkInteger('allowance', asked, 1, Number.MAX_SAFE_INTEGER);
    const allowance = single ? 1 : Math.min(asked, most);
    this.#checkAllowance(Math.min(indices.length, layout.rows), allowance);
    const capacity = Math.min(padded, allowance);
    const plan: Plan = { layout, kind: single ? 'helix' : 'priority', allowance, capacity };
    const { drawn } = await this.#deck(plan, options, (hand) =>
      drawBatch(hand, indices, capacity, () => hand.scope.end()),
    );
    return drawn;
  }

  #mostRows({ rows }: TableLayout): number {
    return Math.min(this.#table.latest.allowance, rows, MAX_DRAWS);
  }

  #checkAllowance(rows: number, allowance: number): void {
    if (rows > allowance)
      throw new OtError('ALLOWANCE', `this needs more than the ${allowance} rows that a deck allows`);
  }

  /** Has one deck dealt. `draw` makes the draws that go with its ticket. */
  async #deck<R>(
    { layout, kind, allowance, capacity }: Plan,
    { signal, onProgress }: CallOptions,
    draw: (hand: Hand) => R,
  ): Promise<{ hand: Hand; helper: Call; drawn: R; stopFollowing(): void }> {
    const { kernels, route, unconditional } = this.#settings;
    const scope = new Scope(this.#life);
    const stopFollowing = scope.follow(signal);
    const report = (progress: Progress): void => {
      try {
        if (!scope.ended) onProgress?.(progress);
      } catch (error) {
        scope.end(error);
      }
    };
    let holdsTurn = false;
    try {
      await this.#turns.take(scope);
      holdsTurn = true;
      const token = await this.#token(scope);
      const order =
        kind === 'helix'
          ? helixOrder(kernels, layout.rows)
          : await priorityOrder(kernels, layout.rows, unconditional, scope.check);
      scope.defer(order.close);
      scope.check();
      const hand = new Hand(kernels, scope, layout, order, capacity);
      const drawn = draw(hand);
      const helper = await exchangeDeck({
        kernels,
        sender: this.#sender,
        helper: this.#helper,
        hand,
        order,
        terms: { route, kind, unconditional, allowance, token },
        report,
        // Only the sender's own word frees the turn, so the next request's timing owes nothing to the helper's answer.
        onRequest: (sender) => {
          holdsTurn = false;
          sender.ended.then(this.#turns.give);
        },
        onReplaced: (table) => {
          this.#table.adopt(table);
          if (!scope.ended) this.#table.untold = false;
          const error = replaced();
          this.#replacements.add(error);
          return error;
        },
      });
      return { hand, helper, drawn, stopFollowing };
    } catch (error) {
      scope.end(error);
      scope.check(); // An abort or a close that came first is the reason.
      throw error;
    } finally {
      if (holdsTurn) this.#turns.give();
    }
  }

  async #token(deck: Scope): Promise<string> {
    const { token: source = '', timeoutMs } = this.#settings;
    const timer = setTimeout(() => deck.end(new OtError('TIMEOUT', `the token took over ${timeoutMs} ms`)), timeoutMs);
    try {
      const token = await deck.race(typeof source === 'function' ? source() : source);
      if (typeof token !== 'string') throw new TypeError('token must be a string, or a function that returns one');
      if (utf8(token).length > MAX_TEXT_BYTES) throw new RangeError(`token must be at most ${MAX_TEXT_BYTES} bytes`);
      return token;
    } finally {
      clearTimeout(timer);
    }
  }

  #remote(role: ServerRole): Remote {
    const { servers, kernels, timeoutMs, onMessage } = this.#settings;
    return new Remote(this.#life, {
      ...servers[role],
      role,
      kernels,
      timeoutMs,
      onFrame: (direction, { length }) => {
        this.stats[direction === 'sent' ? 'bytesSent' : 'bytesReceived'] += length;
      },
      onMessage: onMessage && ((direction, bytes) => onMessage(role, direction, new Uint8Array(bytes))),
      onTable: this.#table.adopt,
    });
  }
}
