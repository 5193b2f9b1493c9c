import type { Channel } from '../../channel/channel.js';
import { loadDarkmatterKernels } from '../../kernels/generated/darkmatter.js';
import type { Backend } from '../../kernels/kernels.js';
import { openChannel } from '../../rpc/link.js';
import { Remote } from '../../rpc/remote.js';
import { checkToken } from '../../rpc/token.js';
import { checkBytes, checkInteger, checkOneOf, checkSignal } from '../../util/arguments.js';
import { equalVartime, wipe } from '../../util/bytes.js';
import { DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS } from '../../util/deadline.js';
import { asyncDisposable } from '../../util/disposable.js';
import { OtError } from '../../util/errors.js';
import { checkOptions } from '../../util/options.js';
import { Scope } from '../../util/scope.js';
import { Semaphore } from '../../util/semaphore.js';
import { encodeInput, encodeInputs, type Input } from '../hashes.js';
import { ID_BYTES, PARAMS, type Params, VALUE_BYTES } from '../params.js';
import { ClientSession } from './client-session.js';
import { converse, type DialHelper, MAX_TUPLES, type Message, VERSION } from './wire.js';

/** A sender has dropped a session that was quiet for this long, unless its operator said otherwise. */
const STALE_MS = 300_000;

/** What names the function that a sender evaluates. */
export interface Identity {
  id: Uint8Array;
  params: Params;
}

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
export interface OprfClient extends AsyncDisposable {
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

export const CLIENT_OPTIONS = 'sender helper expect token prefetch timeoutMs signal backend';

function signalOf(entry: string, options: { signal?: AbortSignal } = {}): AbortSignal | undefined {
  checkOptions(entry, options, 'signal');
  checkSignal(options.signal);
  return options.signal;
}

/**
 * Experimental and semi-honest, on a weak PRF: it hides the client's inputs, and does not protect the key from a client
 * that cheats. This is the client's role in the OPRF, over any channels. It resolves once it holds its first tuples.
 */
export async function createOprfClient(options: OprfClientOptions): Promise<OprfClient> {
  checkOptions('createOprfClient', options, CLIENT_OPTIONS);
  checkOptions('expect', options.expect, 'id params');
  checkSignal(options.signal);
  const { sender, helper, token = '', prefetch = helper ? 16 : 1, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  let { id, params } = options.expect ?? {};
  if (typeof sender !== 'function') throw new TypeError('sender must be a function that opens a channel');
  if (helper !== undefined && typeof helper !== 'function') throw new TypeError('helper must be a function');
  if (typeof token !== 'function') checkToken(token);
  checkInteger('prefetch', prefetch, 1, MAX_TUPLES[helper ? 'helper' : 'transfer']);
  checkInteger('timeoutMs', timeoutMs, 1, MAX_TIMEOUT_MS);
  if (id !== undefined) checkBytes('expect.id', id, ID_BYTES);
  if (params !== undefined) checkOneOf('expect.params', params, PARAMS);
  id &&= new Uint8Array(id);

  const kernels = await loadDarkmatterKernels(options.backend);
  const [life, turns] = [new Scope(), new Semaphore(1)];
  let session: ClientSession;
  let sessionScope: Scope | undefined;

  const remote = new Remote<Message>(life, {
    role: 'sender',
    timeoutMs,
    staleMs: STALE_MS,
    async connect(scope) {
      // A stale link would otherwise stay open, with its tuples, since its one call never ends.
      sessionScope?.end();
      sessionScope = scope;
      const { link, call } = converse(await openChannel(scope, sender), scope, { party: 'sender', timeoutMs });
      call.send({ type: 'hello', version: VERSION });
      const welcome = await call.next('welcome');
      if (!equalVartime(id ?? welcome.id, welcome.id) || (params ?? welcome.params) !== welcome.params) {
        const message = "the sender's key is not the one expected, or has been rotated";
        throw new OtError('TABLE_CHANGED', message, 'sender', { retryable: false });
      }
      ({ id, params } = welcome);
      session = new ClientSession({ kernels, helper, token, prefetch, timeoutMs }, call, welcome);
      return link;
    },
  });

  /** Runs one step in the session, or in a new one, with new tuples, if the sender has closed that. */
  const inSession = <T>(call: Scope, step: () => Promise<T>): Promise<T> =>
    remote.withRetry(call, async (attempt, open) => {
      const link = await open();
      const keepLink = attempt.defer(link.scope.end);
      const result = await attempt.race(step());
      keepLink();
      return result;
    });

  /** Runs a call after those before it. One that fails or is aborted under way takes the session with it. */
  async function inTurn(signal: AbortSignal | undefined, work: (call: Scope) => Promise<unknown>): Promise<void> {
    const call = new Scope(life);
    call.follow(signal);
    await turns.run(() => work(call), call).finally(call.end);
  }

  async function evaluate(signal: AbortSignal | undefined, inputs: Uint8Array[]): Promise<Uint8Array> {
    const values = new Uint8Array(inputs.length * VALUE_BYTES);
    try {
      await inTurn(signal, async (call) => {
        for (let at = 0; at < values.length; ) {
          const some = await inSession(call, () => session.evaluateSome(inputs, at / VALUE_BYTES));
          values.set(some, at);
          at += some.length;
        }
      });
      return values;
    } catch (error) {
      wipe(values);
      throw error;
    } finally {
      for (const input of inputs) wipe(input);
    }
  }

  const close = (): void => life.end(new OtError('CLOSED', 'the client is closed', undefined, { retryable: false }));
  await inTurn(options.signal, (call) => inSession(call, () => session.prepare(1))).catch((error) => {
    close();
    throw error;
  });
  return asyncDisposable<Omit<OprfClient, keyof AsyncDisposable>>({
    get id() {
      return new Uint8Array(id as Uint8Array);
    },
    params: params as Params,
    backend: kernels.backend,
    evaluate: async (input, given) => evaluate(signalOf('evaluate', given), [encodeInput('input', input)]),
    evaluateMany: async (inputs, given) => evaluate(signalOf('evaluateMany', given), encodeInputs(inputs)),
    close,
  });
}
