import type { Channel } from '../../channel/channel.js';
import { type DarkmatterKernels, loadDarkmatterKernels } from '../../kernels/generated/darkmatter.js';
import type { Backend } from '../../kernels/kernels.js';
import { checkInteger } from '../../util/arguments.js';
import { wipe } from '../../util/bytes.js';
import { DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS } from '../../util/deadline.js';
import { OtError } from '../../util/errors.js';
import { checkOptions } from '../../util/options.js';
import { Scope } from '../../util/scope.js';
import { copyKey, type DarkMatterKey, nextKey } from '../key.js';
import { Matrix } from '../matrix.js';
import { Suite } from '../suite.js';
import { type AuthorizeTuples, type KeyState, type SessionSettings, serveSession } from './sender-session.js';
import { checkTupleOptions, TUPLE_OPTIONS, type TupleOptions } from './tuple-options.js';
import { callHelper, converse, type DialHelper, type OprfCall } from './wire.js';

export interface OprfSenderOptions extends DarkMatterKey, TupleOptions {
  /** Without it, the sender is `helperless`. */
  helper?: DialHelper;
  /** The longest silence to wait through. 30 seconds by default. */
  timeoutMs?: number;
  /** Ends a session, and drops its tuples, after this long without a query. Five minutes by default. */
  idleMs?: number;
  backend?: Backend;
  /** @internal Runs first on each link to the helper, to show it who is calling. */
  prove?(helper: OprfCall): Promise<void>;
}

export interface ServeOptions {
  authorize?: AuthorizeTuples;
  /** @internal In place of `authorize`, for a server that also settles what it has charged. */
  admit?: SessionSettings['admit'];
}

/** The holder of the key in the experimental, semi-honest OPRF. Any client that cheats recovers the key. */
export interface OprfSender {
  /**
   * Serves one client until it leaves, and closes the channel. Resolves with the error that ended the session, if one
   * did. `authorize` is asked before each batch of tuples is made, and only `true` allows it.
   */
  serve(channel: Channel, options?: ServeOptions): Promise<unknown>;
  /** Changes to a new key, which needs a new id. Every session ends, and its tuples are dropped. */
  rotate(key: DarkMatterKey): void;
  /** Ends every session, and wipes the key. */
  close(): void;
}

function stateOf(kernels: DarkmatterKernels, { key, id, params }: Required<DarkMatterKey>): KeyState {
  const suite = new Suite(kernels, params);
  return { suite, matrix: new Matrix(suite, id), key, id };
}

/**
 * Experimental, semi-honest, and on a weak PRF: a client that skips the input hash recovers the key in about ten
 * queries, and the sender cannot tell. This is the sender's role in the OPRF, over any channels.
 */
export async function createOprfSender(options: OprfSenderOptions): Promise<OprfSender> {
  const firstKey = copyKey('createOprfSender', options, `${TUPLE_OPTIONS} helper timeoutMs idleMs backend prove`);
  checkTupleOptions(options);
  const { helper, helperless = !helper, helperKnowsKey = false } = options;
  const { timeoutMs = DEFAULT_TIMEOUT_MS, idleMs = 300_000 } = options;
  if (helper !== undefined && typeof helper !== 'function') throw new TypeError('helper must be a function');
  if (!helper && helperKnowsKey) throw new TypeError('helperKnowsKey needs a helper');
  if (!helper && !helperless) throw new TypeError('a sender needs a helper, or to be helperless');
  for (const [name, limit] of Object.entries({ timeoutMs, idleMs })) checkInteger(name, limit, 1, MAX_TIMEOUT_MS);
  const helperMode = helper ? (helperKnowsKey ? 'known-key' : 'masked-key') : 'none';

  const kernels = await loadDarkmatterKernels(options.backend);
  let state = stateOf(kernels, firstKey);
  /** Ends every session under the current key. */
  let keyScope = new Scope();

  const openHelper: SessionSettings['callHelper'] =
    helper &&
    (async (scope, route) => {
      const call = await callHelper(scope, () => helper(route), timeoutMs);
      await options.prove?.(call);
      return call;
    });

  const admitBy =
    (authorize: AuthorizeTuples): SessionSettings['admit'] =>
    async (scope, request, make) => {
      if ((await scope.race(authorize(request))) === true) return make(() => {});
      throw new OtError('UNAUTHORIZED', 'the request was refused');
    };

  function retireKey(why: string): void {
    keyScope.end(new OtError('CLOSED', why));
    wipe(state.key);
  }

  return {
    async serve(channel, given = {}) {
      checkOptions('serve', given, 'authorize admit');
      const { authorize = () => true, admit = admitBy(authorize) } = given;
      if (typeof authorize !== 'function') throw new TypeError('authorize must be a function');
      const scope = new Scope(keyScope);
      const { call } = converse(channel, scope, { party: 'peer', timeoutMs, role: 'sender' });
      const settings = { callHelper: openHelper, helperMode, helperless, admit, timeoutMs, idleMs } as const;
      const error: unknown = await serveSession(call, state, settings).catch((failure) => failure);
      scope.end(error);
      return error instanceof OtError && error.code === 'CLOSED' && error.party !== 'helper' ? undefined : error;
    },
    rotate(key) {
      keyScope.check();
      const next = stateOf(kernels, nextKey(state.id, key));
      retireKey('the key was rotated');
      [state, keyScope] = [next, new Scope()];
    },
    close: () => retireKey('the sender is closed'),
  };
}
