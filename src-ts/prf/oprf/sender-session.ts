import type { Channel } from '../../channel/channel.js';
import { DM_ROWS } from '../../kernels/generated/darkmatter.js';
import { toHex, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import type { Matrix } from '../matrix.js';
import { PARAMS, packedBytes } from '../params.js';
import type { Suite } from '../suite.js';
import { type DialHelper, Link } from './link.js';
import type { Maker } from './transfer.js';
import { type SenderTuples, Stock, senderTuples } from './tuples.js';
import { inTime } from './waiting.js';
import * as wire from './wire.js';

/** `count` is how many queries the tuples pay for. Only `true` allows them. */
export type AuthorizeTuples = (request: { token: string | undefined; count: number }) => boolean | Promise<boolean>;

/** A key, and what is derived from it. */
export interface Epoch {
  suite: Suite;
  matrix: Matrix;
  key: Uint8Array;
  id: Uint8Array;
}

export interface SessionSettings {
  helper: DialHelper | undefined;
  helperMode: wire.HelperMode;
  helperless: boolean;
  authorize: AuthorizeTuples | undefined;
  timeoutMs: number;
  idleMs: number;
}

/** The sender's end of one client's channel. Its tuples live in memory only, and end with it. */
export class SenderSession {
  readonly #link: Link;
  readonly #epoch: Epoch;
  readonly #settings: SessionSettings;
  readonly #ending = new AbortController();
  readonly #options: { timeoutMs: number; signal: AbortSignal };
  readonly #stock = new Stock<SenderTuples>();
  #maker: Maker<SenderTuples> | undefined;
  /** Whether the tuples in stock were dealt from the key itself. The client's `a` is then 0, and is not sent. */
  #knownKey = false;

  constructor(channel: Channel, epoch: Epoch, settings: SessionSettings) {
    this.#epoch = epoch;
    this.#settings = settings;
    this.#options = { timeoutMs: settings.timeoutMs, signal: this.#ending.signal };
    this.#link = new Link(channel, 'peer', this.#options);
  }

  /** Nothing more is sent after this but the reason. */
  end(reason: OtError): void {
    this.#ending.abort(reason);
    this.#stock.drop();
  }

  /** Resolves with the error that ended the session, unless the client left or it was closed. */
  async run(): Promise<unknown> {
    try {
      await this.#greet();
      await this.#restock(await this.#link.receive('request'));
      for (;;) {
        const message = await this.#link.receive(['query', 'request'], this.#settings.idleMs).catch(idleAsClosed);
        this.#ending.signal.throwIfAborted();
        await (message.type === 'query' ? this.#answer(message) : this.#restock(message));
      }
    } catch (error) {
      this.#link.refuse(error, 'sender');
      return error instanceof OtError && error.code === 'CLOSED' && error.party !== 'helper' ? undefined : error;
    } finally {
      this.end(new OtError('CLOSED', 'the session has ended'));
      this.#maker?.close();
    }
  }

  async #greet(): Promise<void> {
    const hello = await this.#link.receive('hello');
    hello.version();
    hello.end();
    const { suite, id } = this.#epoch;
    const { helperMode, helperless } = this.#settings;
    const offer = [PARAMS.indexOf(suite.params), wire.HELPER_MODES.indexOf(helperMode), Number(helperless)];
    await this.#link.send('welcome', Uint8Array.from(offer), id);
  }

  async #restock(request: wire.Reader): Promise<void> {
    const { helper, helperMode, helperless, authorize, timeoutMs } = this.#settings;
    const source = request.oneOf(wire.SOURCES);
    const count = request.count(wire.MAX_TUPLES[source]);
    const token = request.token();
    if (!(source === 'helper' ? helper : helperless)) {
      throw new OtError('UNSUPPORTED', `this sender makes no tuples ${helper ? 'without' : 'with'} a helper`);
    }
    const { signal } = this.#ending;
    const verdict = authorize ? await inTime('authorize', authorize({ token, count }), timeoutMs, signal) : true;
    if (verdict !== true) throw new OtError('UNAUTHORIZED', 'the request was refused');
    signal.throwIfAborted();
    this.#knownKey = source === 'helper' && helperMode === 'known-key';
    await (helper && source === 'helper' ? this.#order(helper, count) : this.#transfer(count));
  }

  /** The helper gets a fresh mask R for each order, and the client k XOR R, so the helper keeps nothing of a key. */
  async #order(dial: DialHelper, count: number): Promise<void> {
    const { suite, key } = this.#epoch;
    const knownKey = this.#knownKey;
    const route = randomBytes(wire.ROUTE_BYTES);
    const helper = new Link(dial(toHex(route)), 'helper', this.#options);
    const mask = knownKey ? new Uint8Array(key) : randomBytes(key.length);
    try {
      await helper.send(
        'order',
        wire.VERSION,
        Uint8Array.of(PARAMS.indexOf(suite.params), Number(knownKey)),
        count,
        mask,
      );
      const dealt = await helper.receive('dealt');
      const [ticket, seed] = [dealt.bytes(wire.TICKET_BYTES), dealt.bytes(wire.SEED_BYTES)];
      const shares = dealt.last(count * packedBytes(suite.bits));
      dealt.require(suite.isWellPacked(shares), 'holds malformed trits');
      this.#stock.refill(senderTuples(suite, seed, count, shares), count);
      wipe(seed, shares);
      await this.#link.send('granted', ticket, route, ...(knownKey ? [] : [suite.xor(mask, key)]));
    } finally {
      wipe(mask);
      helper.close();
    }
  }

  async #transfer(count: number): Promise<void> {
    const { senderMaker } = await import('./transfer.js');
    await this.#link.send('granted');
    this.#maker ??= await senderMaker(this.#link, this.#epoch.suite, this.#epoch, this.#options);
    this.#stock.refill(await this.#maker.make(count), count);
  }

  /** Nothing is awaited between checking a tuple's number and spending it, so no tuple is answered twice. */
  #answer(query: wire.Reader): Promise<void> {
    const { suite, matrix, key } = this.#epoch;
    const stock = this.#stock;
    const [first, count] = [query.u32(), query.count(wire.MAX_TUPLES.helper)];
    query.require(first >= stock.next, 'names a tuple that is spent');
    query.require(first === stock.next && count <= stock.left, 'names a tuple that is out of turn or was not dealt');
    const size = count * suite.bytes;
    const [maskedInputs, a] = [query.bytes(size), query.last(this.#knownKey ? 0 : size)];

    const { d, g } = stock.spend(count);
    const opened = suite.addProduct(this.#knownKey ? d : suite.xor(d, a), key, maskedInputs);
    const share = matrix.timesTrits(suite.convert(g, opened, true));
    const sent = this.#link.send('answer', opened, suite.pack(share, DM_ROWS));
    wipe(d, g, share);
    return sent;
  }
}

/** A client that comes back after idling opens a new session, as it does whenever one was closed. */
function idleAsClosed(error: unknown): never {
  throw error instanceof OtError && error.code === 'TIMEOUT' ? new OtError('CLOSED', 'the session was idle') : error;
}
