import type { Channel } from '../../channel/channel.js';
import { type DarkmatterKernels, DM_ROWS } from '../../kernels/generated/darkmatter.js';
import { equalVartime, toHex, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { hashInputs, hashOutputs } from '../hashes.js';
import { Matrix } from '../matrix.js';
import { ID_BYTES, PARAMS, type Params, packedBytes } from '../params.js';
import { Suite } from '../suite.js';
import { type DialHelper, Link } from './link.js';
import type { Maker } from './transfer.js';
import { type ClientTuples, clientTuples, Stock } from './tuples.js';
import { inTime } from './waiting.js';
import * as wire from './wire.js';

export interface ClientSettings {
  kernels: DarkmatterKernels;
  sender(): Channel | Promise<Channel>;
  helper: DialHelper | undefined;
  token: string | (() => string | Promise<string>);
  prefetch: number;
  timeoutMs: number;
}

/** What names the function that a sender evaluates. */
export interface Identity {
  id: Uint8Array;
  params: Params;
}

/** One channel to the sender, and the tuples that go with it. Calls take turns, and any failure is final. */
export class ClientSession {
  readonly #settings: ClientSettings;
  readonly #ending: AbortController;
  readonly #options: { timeoutMs: number; signal: AbortSignal };
  readonly #link: Link;
  readonly #suite: Suite;
  readonly #matrix: Matrix;
  readonly #knownKey: boolean;
  readonly #stock = new Stock<ClientTuples>();
  #maker: Maker<ClientTuples> | undefined;
  readonly identity: Identity;

  private constructor(settings: ClientSettings, ending: AbortController, link: Link, welcome: wire.Reader) {
    const params = welcome.oneOf(PARAMS);
    const [helperMode, helperless] = [welcome.oneOf(wire.HELPER_MODES), welcome.oneOf(wire.FLAG)];
    const id = new Uint8Array(welcome.last(ID_BYTES));
    if (settings.helper ? helperMode === 'none' : !helperless) {
      throw new OtError('UNSUPPORTED', `this sender ${settings.helper ? 'has no' : 'needs a'} helper`, 'sender');
    }
    this.#settings = settings;
    this.#ending = ending;
    this.#options = { timeoutMs: settings.timeoutMs, signal: ending.signal };
    this.#link = link;
    this.#suite = new Suite(settings.kernels, params);
    this.#matrix = new Matrix(this.#suite, id);
    this.#knownKey = settings.helper !== undefined && helperMode === 'known-key';
    this.identity = { id, params };
    ending.signal.addEventListener('abort', () => this.#release());
  }

  /** Greets the sender and gets the first tuples. Aborting `ending` closes the session, at any time. */
  static async open(settings: ClientSettings, ending: AbortController, due: Partial<Identity>): Promise<ClientSession> {
    const link = new Link(settings.sender(), 'sender', { timeoutMs: settings.timeoutMs, signal: ending.signal });
    ending.signal.addEventListener('abort', () => link.close());
    await link.send('hello', wire.VERSION);
    const session = new ClientSession(settings, ending, link, await link.receive('welcome'));
    const { id, params } = session.identity;
    if (!equalVartime(due.id ?? id, id) || (due.params ?? params) !== params) {
      throw new OtError('TABLE_CHANGED', "the sender's key is not the one expected, or has been rotated", 'sender');
    }
    await session.#restock(1);
    return session;
  }

  /** The PRF's values for as many of the inputs, from `first` on, as one query can take: at least one. */
  async evaluateSome(inputs: readonly Uint8Array[], first: number): Promise<Uint8Array> {
    const [suite, stock, { id }] = [this.#suite, this.#stock, this.identity];
    if (stock.left === 0) await this.#restock(inputs.length - first);
    this.#ending.signal.throwIfAborted(); // Closing empties the stock.
    const [number, count] = [stock.next, Math.min(stock.left, inputs.length - first)];
    const batch = inputs.slice(first, first + count);
    const { r, a, g } = stock.spend(count);
    let y: Uint8Array | undefined;
    try {
      const maskedInputs = suite.xor(hashInputs(suite, id, batch), r);
      await this.#link.send('query', number, count, maskedInputs, ...(this.#knownKey ? [] : [a]));
      const answer = await this.#link.receive('answer');
      const [opened, share] = [answer.bytes(r.length), answer.last(count * packedBytes(DM_ROWS))];
      answer.require(suite.isWellPacked(share, DM_ROWS), 'holds malformed trits');
      this.#ending.signal.throwIfAborted(); // Closing wipes the tuples, and the values would be wrong.
      y = this.#matrix.timesTrits(suite.convert(g, opened, false));
      suite.kernels.dmAddTrits(y, suite.unpack(share, DM_ROWS), DM_ROWS, count);
      return hashOutputs(suite, id, batch, y);
    } finally {
      wipe(r, a, g, y);
    }
  }

  async #restock(needed: number): Promise<void> {
    const { helper, prefetch, token: given, timeoutMs } = this.#settings;
    const { signal } = this.#ending;
    const source = helper ? 'helper' : 'transfer';
    const count = Math.min(Math.max(needed, prefetch), wire.MAX_TUPLES[source]);
    const token = typeof given === 'function' ? await inTime('token', given(), timeoutMs, signal) : given;
    await this.#link.send('request', Uint8Array.of(wire.SOURCES.indexOf(source)), count, wire.encodeToken(token));
    const granted = await this.#link.receive('granted');
    try {
      this.#stock.refill(await (helper ? this.#claim(helper, granted, count) : this.#transfer(granted, count)), count);
    } finally {
      if (signal.aborted) this.#release(); // What arrived after the session ended.
    }
  }

  async #claim(dial: DialHelper, granted: wire.Reader, count: number): Promise<ClientTuples> {
    const [ticket, route] = [granted.bytes(wire.TICKET_BYTES), granted.bytes(wire.ROUTE_BYTES)];
    const maskedKey = granted.last(this.#knownKey ? 0 : 2 * this.#suite.bytes);
    const helper = new Link(dial(toHex(route)), 'helper', this.#options);
    try {
      await helper.send('claim', wire.VERSION, ticket);
      const seed = (await helper.receive('seed')).last(wire.SEED_BYTES);
      const tuples = clientTuples(this.#suite, seed, count, this.#knownKey ? undefined : maskedKey);
      wipe(seed, maskedKey);
      return tuples;
    } finally {
      helper.close();
    }
  }

  async #transfer(granted: wire.Reader, count: number): Promise<ClientTuples> {
    granted.end();
    // Loaded on demand, so that a page that uses a helper carries no OT extension.
    const { clientMaker } = await import('./transfer.js');
    this.#maker ??= await clientMaker(this.#link, this.#suite, this.identity.id, this.#options);
    return this.#maker.make(count);
  }

  #release(): void {
    this.#stock.drop();
    this.#maker?.close();
  }
}
