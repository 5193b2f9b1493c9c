import type { Channel } from '../../channel/channel.js';
import { loadDarkmatterKernels } from '../../kernels/generated/darkmatter.js';
import type { Backend } from '../../kernels/kernels.js';
import { checkBytes, checkInteger, checkOneOf } from '../../util/arguments.js';
import { wipe } from '../../util/bytes.js';
import { DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS } from '../../util/deadline.js';
import { OtError } from '../../util/errors.js';
import { encodeInput, encodeInputs, type Input } from '../hashes.js';
import { ID_BYTES, PARAMS, type Params, VALUE_BYTES } from '../params.js';
import { ClientSession, type ClientSettings, type Identity } from './client-session.js';
import type { DialHelper } from './link.js';
import { unlessAborted } from './waiting.js';
import { encodeToken, MAX_TUPLES } from './wire.js';

export interface OprfOptions {
  /** The key's id and parameters. With another key at the sender, connecting fails with `TABLE_CHANGED`. */
  expect?: Partial<Identity>;
  /** Goes to the sender only, and never in a URL. */
  token?: string | (() => string | Promise<string>);
  /** The fewest tuples to get at once, each for one later query: 16 by default, and 1 without a helper. */
  prefetch?: number;
  /** The longest silence to wait through. 30 seconds by default. */
  timeoutMs?: number;
  /** Gives up on connecting. */
  signal?: AbortSignal;
  backend?: Backend;
}

export interface OprfClientOptions extends OprfOptions {
  /** Opens a private channel to the sender. It is called again whenever a session has ended. */
  sender(): Channel | Promise<Channel>;
  /** Without it, tuples come from OT extension with the sender. */
  helper?: DialHelper;
}

/**
 * A client of the experimental, semi-honest OPRF. Nothing proves an answer right: a sender that cheats can change any.
 * Calls take turns. After a failure or a spell of idleness, the next call opens a new session.
 */
export interface OprfClient {
  /** Of the sender's key. Once that is rotated, every call fails with `TABLE_CHANGED`. */
  readonly id: Uint8Array;
  readonly params: Params;
  readonly backend: Backend;
  /** What `DarkMatter.evaluate` gives under the sender's key, without showing the input to the sender: 32 bytes. */
  evaluate(input: Input, options?: { signal?: AbortSignal }): Promise<Uint8Array>;
  /** The same for each input: 32 bytes each, one after another. */
  evaluateMany(inputs: readonly Input[], options?: { signal?: AbortSignal }): Promise<Uint8Array>;
  /** Calls under way fail with `CLOSED`. */
  close(): void;
}

class Client implements OprfClient {
  readonly #settings: ClientSettings;
  readonly #closing = new AbortController();
  #identity: Partial<Identity>;
  /** Ends the session, whether it is open or still opening. */
  #ending = new AbortController();
  #session: ClientSession | undefined;
  #turn: Promise<unknown> = Promise.resolve();

  constructor(settings: ClientSettings, expected: Partial<Identity>) {
    this.#settings = settings;
    this.#identity = expected;
  }

  get id(): Uint8Array {
    return new Uint8Array(this.#identity.id as Uint8Array);
  }

  get params(): Params {
    return this.#identity.params as Params;
  }

  get backend(): Backend {
    return this.#settings.kernels.backend;
  }

  async connect(signal?: AbortSignal): Promise<void> {
    await this.#inTurn(() => this.#open(), signal);
  }

  async evaluate(input: Input, { signal }: { signal?: AbortSignal } = {}): Promise<Uint8Array> {
    return this.#evaluate([encodeInput('input', input)], signal);
  }

  async evaluateMany(inputs: readonly Input[], { signal }: { signal?: AbortSignal } = {}): Promise<Uint8Array> {
    return this.#evaluate(encodeInputs(inputs), signal);
  }

  close(): void {
    this.#closing.abort(new OtError('CLOSED', 'the client is closed'));
    this.#hangUp(this.#closing.signal.reason);
  }

  async #evaluate(inputs: Uint8Array[], signal?: AbortSignal): Promise<Uint8Array> {
    const values = new Uint8Array(inputs.length * VALUE_BYTES);
    const fill = async (): Promise<void> => {
      for (let at = 0; at < values.length; ) {
        const some = await this.#evaluateSome(inputs, at / VALUE_BYTES, signal);
        values.set(some, at);
        at += some.length;
      }
    };
    try {
      await this.#inTurn(fill, signal);
      return values;
    } catch (error) {
      wipe(values);
      throw error;
    } finally {
      for (const input of inputs) wipe(input);
    }
  }

  /** A session may have been closed since its last query. The second try is in a new one, and so under new tuples. */
  async #evaluateSome(inputs: Uint8Array[], first: number, signal?: AbortSignal): Promise<Uint8Array> {
    try {
      if (this.#session) return await this.#session.evaluateSome(inputs, first);
    } catch (error) {
      if (!(error instanceof OtError && error.code === 'CLOSED' && error.party === 'sender')) throw error;
      this.#hangUp(error);
    }
    signal?.throwIfAborted();
    return (await this.#open()).evaluateSome(inputs, first);
  }

  async #open(): Promise<ClientSession> {
    this.#closing.signal.throwIfAborted();
    const ending = new AbortController();
    this.#ending = ending;
    const session = await ClientSession.open(this.#settings, ending, this.#identity);
    ending.signal.throwIfAborted();
    this.#session = session;
    this.#identity = session.identity;
    return session;
  }

  #hangUp(reason: unknown): void {
    this.#session = undefined;
    this.#ending.abort(reason);
  }

  /** Runs a call after those before it. One that fails or is aborted under way takes the session with it. */
  #inTurn(call: () => Promise<unknown>, signal?: AbortSignal): Promise<unknown> {
    const done = this.#turn.then(async () => {
      signal?.throwIfAborted();
      this.#closing.signal.throwIfAborted();
      await unlessAborted(call(), signal).catch((error) => {
        this.#hangUp(error);
        throw error;
      });
    });
    this.#turn = done.catch(() => {});
    return unlessAborted(done, signal);
  }
}

/**
 * Experimental and semi-honest, on a weak PRF: it hides the client's inputs, and does not protect the key from a client
 * that cheats. This is the client's role in the OPRF, over any channels. It resolves once it holds its first tuples.
 */
export async function createOprfClient(options: OprfClientOptions): Promise<OprfClient> {
  const { sender, helper, token = '', prefetch = helper ? 16 : 1, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const { id, params } = options.expect ?? {};
  if (typeof sender !== 'function') throw new TypeError('sender must be a function that opens a channel');
  if (helper !== undefined && typeof helper !== 'function') throw new TypeError('helper must be a function');
  if (typeof token !== 'function') encodeToken(token);
  checkInteger('prefetch', prefetch, 1, MAX_TUPLES[helper ? 'helper' : 'transfer']);
  checkInteger('timeoutMs', timeoutMs, 1, MAX_TIMEOUT_MS);
  if (id !== undefined) checkBytes('expect.id', id, ID_BYTES);
  if (params !== undefined) checkOneOf('expect.params', params, PARAMS);
  const expected = { id: id && new Uint8Array(id), params };

  const kernels = await loadDarkmatterKernels(options.backend);
  const client = new Client({ kernels, sender, helper, token, prefetch, timeoutMs }, expected);
  await client.connect(options.signal).catch((error) => {
    client.close();
    throw error;
  });
  return client;
}
