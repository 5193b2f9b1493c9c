import { dial, socketUrl } from '../channel/socket.js';
import { loadReceiverKernels } from '../kernels/generated/receiver.js';
import { checkInteger, checkOneOf } from '../util/arguments.js';
import { toHex } from '../util/bytes.js';
import { DEFAULT_TIMEOUT_MS, MAX_TIMEOUT_MS } from '../util/deadline.js';
import { randomBytes } from '../util/random.js';
import { LookupReceiver, type Settings } from './receiver/receiver.js';
import type { ConnectOptions, Receiver } from './types.js';
import type { ServerRole } from './wire.js';

function server(role: ServerRole, url: URL, key: string | undefined): Settings<unknown>['servers'][ServerRole] {
  if (key !== undefined) {
    if (!/^[\da-f]{64}$/i.test(key)) throw new TypeError(`${role}Key must be a fingerprint of 64 hex digits`);
    url.searchParams.set('sealed', '1');
  }
  return { dial: () => dial(url, role), pin: key?.toLowerCase() };
}

/**
 * Opens a link to the sender and one to the helper, and learns what the table holds.
 * The lookups are private only if those two do not collude.
 *
 * @example
 * const table = await connect({ sender: 'wss://a.example/words', helper: 'wss://b.example', decode: json });
 * const entry = await table.lookup('helix');
 * await table.close();
 */
export async function connect<T = Uint8Array>(options: ConnectOptions<T>): Promise<Receiver<T>> {
  const { token, expect, onMessage, security = 'computational', timeoutMs = DEFAULT_TIMEOUT_MS } = options;
  const { decode = (record: Uint8Array) => record as T } = options;
  checkOneOf('security', security, ['computational', 'unconditional']);
  checkInteger('timeoutMs', timeoutMs, 1, MAX_TIMEOUT_MS);
  if (typeof decode !== 'function') throw new TypeError('decode must be a function, such as text or json');

  // A balancer hashes the route, so that this link and the sender's requests reach the same helper.
  const route = randomBytes(16);
  const [senderUrl, helperUrl] = [socketUrl('sender', options.sender), socketUrl('helper', options.helper)];
  helperUrl.searchParams.set('route', toHex(route));
  const servers = {
    sender: server('sender', senderUrl, options.senderKey),
    helper: server('helper', helperUrl, options.helperKey),
  };
  const kernels = await loadReceiverKernels(options.backend);
  const unconditional = security === 'unconditional';
  return LookupReceiver.connect(
    { kernels, servers, route, unconditional, decode, timeoutMs, token, expect, onMessage },
    options.signal,
  );
}
