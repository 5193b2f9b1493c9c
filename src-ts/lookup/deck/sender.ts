// The sender's role. It keeps nothing between decks.

import type { DealerKernels } from '../../kernels/generated/dealer.js';
import type { Authorize, DeckRequest } from '../../rpc/authorize.js';
import { equalVartime, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import type { Call } from '../call.js';
import { type Client, progressReporter, type Role } from '../host.js';
import type { OfferDeck } from '../offer.js';
import type { Seats } from '../sender/seats.js';
import type { Message } from '../wire.js';
import { dealDeck, type Pool, type Rows, uploadBytesOf } from './deal.js';
import { DECKS_PER_LINK, deckBytesOf, layoutIdOf, MAX_DRAWS, padKeyOf } from './format.js';

export type { Authorize, DeckRequest };

/** What may be logged about a request. */
export interface DeckRecord {
  table: string;
  kind: Message<'request'>['kind'];
  unconditional: boolean;
  allowance: number;
  /** `dealt`, or an error's code. */
  outcome: string;
  reason?: string;
  bytes: number;
  seconds: number;
}

export interface SenderSettings {
  kernels: DealerKernels;
  pool: Pool | undefined;
  tables: ReadonlyMap<string, Rows>;
  allowance: number;
  authorize: Authorize | undefined;
  offerDeck: OfferDeck;
  seats: Seats;
  /** How long a request may wait for `authorize` and then for a seat. */
  admissionMs: number;
  uploadMs: number;
  lifetimeMs: number;
  onDeck(record: DeckRecord): void;
}

/** The sender, as the receivers of one table meet it. */
export class Sender implements Role<'request'> {
  readonly name = 'sender';
  readonly opening = 'request';
  readonly maxCalls = DECKS_PER_LINK;
  readonly #settings: SenderSettings;
  readonly #table: string;

  constructor(settings: SenderSettings, table: string) {
    this.#settings = settings;
    this.#table = table;
  }

  welcome(): Message {
    return { type: 'table', ...this.#current().layout, allowance: this.#settings.allowance, name: this.#table };
  }

  async serve(call: Call, request: Message<'request'>, client: Client): Promise<Message> {
    const start = performance.now();
    const { kind, unconditional, allowance } = request;
    const record = (outcome: string, bytes: number, reason?: string): void => {
      const seconds = (performance.now() - start) / 1000;
      this.#settings.onDeck({ table: this.#table, kind, unconditional, allowance, outcome, reason, bytes, seconds });
    };
    try {
      // The deck is dealt from this version, even if it is replaced meanwhile.
      const table = this.#current();
      if (!equalVartime(request.layout, layoutIdOf(this.#settings.kernels, table.layout))) {
        record('TABLE_CHANGED', 0);
        return this.welcome();
      }
      this.#check(request, table);
      await this.#admit(call, request, client, () => this.#deal(call, request, client, table));
      record('dealt', deckBytesOf(table.layout));
      return { type: 'dealt' };
    } catch (error) {
      if (error instanceof OtError) record(error.code, 0, error.message);
      throw error;
    } finally {
      wipe(request.padSeed, request.tagKey, request.orderKey);
    }
  }

  /** Tables are replaced, and never removed. */
  #current(): Rows {
    return this.#settings.tables.get(this.#table) as Rows;
  }

  #check({ kind, unconditional, allowance, shift }: Message<'request'>, { layout }: Rows): void {
    const most = kind === 'helix' ? 1 : Math.min(this.#settings.allowance, layout.rows, MAX_DRAWS);
    if (allowance < 1 || allowance > most) throw new OtError('ALLOWANCE', `this deck allows from 1 to ${most} rows`);
    if (shift >= layout.rows) throw new OtError('BAD_MESSAGE', 'the shift is not below the number of rows');
    if (kind === 'session' && unconditional) throw new OtError('UNSUPPORTED', 'unconditional mode has no sessions');
    if (kind === 'helix' && layout.form === 'keyed')
      throw new OtError('UNSUPPORTED', 'a keyed table has no Helix decks');
  }

  /** Asks the operator, and then waits for a seat. */
  async #admit(call: Call, request: Message<'request'>, client: Client, deal: () => Promise<void>): Promise<void> {
    const { authorize, seats, admissionMs } = this.#settings;
    seats.checkRoom();
    let late = new OtError('TIMEOUT', 'the request could not be authorized in time');
    const deadline = setTimeout(() => call.end(late), admissionMs);
    try {
      let identity: unknown = client.address;
      if (authorize) {
        const { token, allowance: rows, kind } = request;
        const asked = authorize(
          {
            id: crypto.randomUUID(),
            method: 'deck',
            token: token || undefined,
            table: this.#table,
            rows,
            session: kind === 'session',
          },
          { address: client.address },
        );
        identity = await Promise.race([asked, call.ended.then((reason) => Promise.reject(reason))]);
      }
      if (typeof identity !== 'string' || identity === '') throw new OtError('UNAUTHORIZED', 'the request was refused');
      late = new OtError('BUSY', 'too many decks are being dealt');
      await seats.run(identity, call.ended, () => {
        clearTimeout(deadline);
        return deal();
      });
    } finally {
      clearTimeout(deadline);
    }
  }

  async #deal(call: Call, request: Message<'request'>, client: Client, table: Rows): Promise<void> {
    const { kernels, pool, offerDeck, lifetimeMs, uploadMs } = this.#settings;
    const { id, route, allowance } = request;
    const { rows, rowBytes } = table.layout;
    const sink = await offerDeck({
      id,
      route,
      rows,
      rowBytes,
      allowance,
      session: request.kind === 'session',
      lifetimeMs,
    });

    const padSeed = randomBytes(32);
    const padKey = padKeyOf(kernels, id, request.padSeed, padSeed);
    call.expected = uploadBytesOf(table.layout, request);
    const slow = (): void => call.end(new OtError('TIMEOUT', `the upload took over ${uploadMs} ms`));
    const deadline = request.unconditional ? setTimeout(slow, uploadMs) : undefined;
    call.send({ type: 'dealing', padSeed });
    try {
      const report = progressReporter(call, client, rows, 0);
      await dealDeck({ kernels, pool, table, request, padKey, call, sink, report });
    } catch (error) {
      sink.abort(error);
      throw error;
    } finally {
      clearTimeout(deadline);
      wipe(padSeed, padKey);
    }
  }
}
