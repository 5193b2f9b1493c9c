import { deckHelper } from '../deck/serve/helper-service.js';
import { checkPath } from '../files/disk.js';
import { loadDealerKernels } from '../kernels/generated/dealer.js';
import { defaultThreads } from '../kernels/node/threads.js';
import type { Published } from '../replica/follow/follower.js';
import { replicaHelper } from '../replica/serve/helper.js';
import { HELPER_LIMITS, HELPER_MEMORY } from '../server/defaults.js';
import {
  checkKinds,
  limitsOf,
  SERVER_OPTIONS,
  type Server,
  type ServerOptions,
  settingsOf,
} from '../server/options.js';
import { serve } from '../server/serve.js';
import { addressOf } from '../server/server-address.js';
import { checkInteger } from '../util/arguments.js';
import { Budget } from '../util/budget.js';
import { MAX_TIMEOUT_MS } from '../util/deadline.js';
import { checkNeeds, checkOptions } from '../util/options.js';

const HELPER_OPTIONS = 'follow pollMs cache senderCaFile insecureSender threads maxMemoryBytes ticketMs sessionIdleMs';

export interface HelperOptions extends ServerOptions {
  secret: string | readonly string[];
  /** The replicas to hold. A sender's URL stands for all the replicas that it serves. */
  follow?: readonly (string | URL | Published)[];
  /** How often each source is read. Once a second by default. */
  pollMs?: number;
  /** A folder that keeps the replicas that are followed, so that a restart downloads only what has changed. */
  cache?: string | URL;
  /** A PEM file of the certificates to trust for a sender that is followed, in place of Node's bundled authorities. */
  senderCaFile?: string;
  /** Allows following a sender off loopback without TLS. Whoever can alter that link can replace the table. */
  insecureSender?: boolean;
  /** Threads that scan replicas. By default, the cores besides the main thread's. */
  threads?: number;
  /** Tickets, kept rows, sessions and unread replies count against this, and replicas do not. 1 GiB by default. */
  maxMemoryBytes?: number;
  /** How long a receiver's ticket waits for its deck. 20 seconds by default. */
  ticketMs?: number;
  /** Frees a session that has had no lookup for this long. Five minutes by default. */
  sessionIdleMs?: number;
}

/**
 * Starts a helper. It holds no plaintext, and keeps lookups private only if the sender's operator does not run it.
 * It resolves once each source in `follow` has been tried, and goes on trying one that failed.
 */
export async function startHelper(options: HelperOptions): Promise<Server> {
  checkOptions('startHelper', options, `${SERVER_OPTIONS} ${HELPER_OPTIONS}`);
  if (options?.secret === undefined) throw new TypeError('a helper needs the secret that it shares with its sender');
  checkKinds(options, { booleans: 'insecureSender', arrays: 'follow' });
  checkNeeds(options, { follow: 'pollMs cache threads senderCaFile insecureSender' });
  const memory = new Budget(limitsOf(options, HELPER_MEMORY, Number.MAX_SAFE_INTEGER).maxMemoryBytes, 'a deck');
  const limits = limitsOf(options, HELPER_LIMITS);
  const { follow = [], pollMs, senderCaFile, insecureSender } = options;
  if (pollMs !== undefined) checkInteger('pollMs', pollMs, 1, MAX_TIMEOUT_MS);
  const published = follow.filter((source): source is Published => (source as Published)?.source !== undefined);
  const senders = follow
    .filter((source): source is string | URL => !published.includes(source as Published))
    .map((url) => addressOf('sender', url, insecureSender, senderCaFile));
  if (insecureSender && senders.length === 0) throw new TypeError("insecureSender needs a sender's URL to follow");
  if (senderCaFile !== undefined && !senders.some(({ url }) => url.protocol === 'wss:')) {
    throw new TypeError("senderCaFile needs a sender's wss: URL to follow");
  }
  const cache = options.cache === undefined ? undefined : checkPath(options.cache);
  const { threads } = limitsOf(options, { threads: defaultThreads('serve') });

  const settings = await settingsOf('helper', options, senders);
  const kernels = await loadDealerKernels(options.backend);
  const services = [deckHelper(kernels, limits), replicaHelper({ senders, published, pollMs, cache, threads })];
  return serve(settings, kernels, { role: 'helper', memory }, services);
}
