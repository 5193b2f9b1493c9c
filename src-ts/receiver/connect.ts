// @internal Users' type checks are spared the declarations that this would bring in.
import '../lookup/preloaded.js';
import { loadReceiverKernels } from '../kernels/generated/receiver.js';
import { checkLinks } from '../lookup/links.js';
import type { ConnectOptions, Receiver, RecordBytes } from '../lookup/types.js';
import { checkInteger, checkOneOf, checkSignal } from '../util/arguments.js';
import { DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS } from '../util/deadline.js';
import { asyncDisposable } from '../util/disposable.js';
import { checkOptions } from '../util/options.js';
import { checkRuntime } from '../util/runtime.js';
import { LookupReceiver } from './receiver.js';

const OPTIONS =
  'sender helper oneServer localCopy copyStore onProgress senderKey helperKey insecure publisherKey token security ' +
  'decode expect timeoutMs signal onMessage backend';

/**
 * Opens the links, and learns what the table holds. With a `helper`, the lookups are private only if it and the sender
 * do not collude.
 *
 * @example
 * const table = await connect({ sender: 'wss://a.example/words', oneServer: true, decode: json });
 * const entry = await table.lookup('helix');
 * await table.close();
 */
export async function connect<T = RecordBytes>(options: ConnectOptions<T>): Promise<Receiver<T>> {
  checkOptions('connect', options, OPTIONS);
  checkOptions('expect', options.expect, 'version count method maxAgeMs');
  const { decode, security = 'computational', timeoutMs = DEFAULT_TIMEOUT_MS, expect: { maxAgeMs = 0 } = {} } = options;
  checkOneOf('security', security, ['computational', 'unconditional']);
  checkInteger('timeoutMs', timeoutMs, 1, MAX_TIMEOUT_MS);
  checkInteger('maxAgeMs', maxAgeMs, 0, Number.MAX_SAFE_INTEGER);
  if (decode !== undefined && typeof decode !== 'function') {
    throw new TypeError('decode must be a function, such as text or json');
  }
  checkSignal(options.signal);
  checkTogether(options);
  checkRuntime('crypto.getRandomValues', 'TextEncoder', 'TextDecoder', 'a whole URL');
  checkLinks(options);
  const receiver = new LookupReceiver(await loadReceiverKernels(options.backend), { ...options, timeoutMs });
  await receiver.open(options);
  return asyncDisposable(receiver);
}

/** An option that cannot apply is refused, since whoever gave it counts on it. */
function checkTogether(options: ConnectOptions<unknown>): void {
  const { helper, oneServer, localCopy, copyStore, helperKey, security, publisherKey } = options;
  for (const name of ['oneServer', 'localCopy'] as const) checkOneOf(name, options[name] ?? false, [true, false]);
  if ([helper !== undefined, oneServer, localCopy].filter(Boolean).length !== 1) {
    throw new TypeError('give exactly one of helper, oneServer and localCopy');
  }
  if (copyStore !== undefined && !localCopy) throw new TypeError('copyStore needs localCopy');
  if (helperKey !== undefined && !helper) throw new TypeError('helperKey needs helper');
  if (security === 'unconditional' && oneServer) throw new TypeError('one server cannot give unconditional security');
  const keys = [publisherKey].flat();
  if (publisherKey !== undefined && !(keys.length > 0 && keys.every((key) => /^[\da-f]{64}$/i.test(`${key}`)))) {
    throw new TypeError('publisherKey must be 64 hex digits, or a list of such keys');
  }
}
