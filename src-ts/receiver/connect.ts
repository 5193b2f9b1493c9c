import { loadReceiverKernels } from '../kernels/generated/receiver.js';
import type { ConnectOptions, Receiver, RecordBytes } from '../lookup/types.js';
import { checkInteger, checkOneOf } from '../util/arguments.js';
import { DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS } from '../util/deadline.js';
import { asyncDisposable } from '../util/disposable.js';
import { checkOptions } from '../util/options.js';
import { LookupReceiver } from './receiver.js';

const OPTIONS =
  'sender helper localCopy copyStore onProgress senderKey helperKey token security decode expect timeoutMs signal onMessage backend';

/**
 * Opens a link to the sender and one to the helper, and learns what the table holds.
 * The lookups are private only if those two do not collude.
 *
 * @example
 * const table = await connect({ sender: 'wss://a.example/words', helper: 'wss://b.example', decode: json });
 * const entry = await table.lookup('helix');
 * await table.close();
 */
export async function connect<T = RecordBytes>(options: ConnectOptions<T>): Promise<Receiver<T>> {
  checkOptions('connect', options, OPTIONS);
  checkOptions('expect', options.expect, 'version count method');
  const { decode, security = 'computational', timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  checkOneOf('security', security, ['computational', 'unconditional']);
  checkInteger('timeoutMs', timeoutMs, 1, MAX_TIMEOUT_MS);
  if (decode !== undefined && typeof decode !== 'function') {
    throw new TypeError('decode must be a function, such as text or json');
  }
  if (options.localCopy && options.helper) throw new TypeError('give either helper or localCopy, not both');
  const receiver = new LookupReceiver(await loadReceiverKernels(options.backend), { ...options, timeoutMs });
  await receiver.open(options);
  return asyncDisposable(receiver);
}
