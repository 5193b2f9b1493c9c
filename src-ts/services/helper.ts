import { loadReceiverKernels } from '../kernels/generated/receiver.js';
import { Helper } from '../lookup/deck/helper.js';
import { DeckEndpoint } from '../server/deck-endpoint.js';
import { HELPER_LIMITS, HELPER_MEMORY } from '../server/defaults.js';
import { Metrics } from '../server/metrics.js';
import { limitsOf, type Server, type ServerOptions, settingsOf } from '../server/options.js';
import { contextOf, serve } from '../server/serve.js';
import { OtError } from '../util/errors.js';

export interface HelperOptions extends ServerOptions {
  /** All that the helper holds counts against this: tickets, kept rows, sessions and unread replies. 1 GiB by default. */
  maxMemoryBytes?: number;
  /** How long a receiver's ticket waits for its deck. 20 seconds by default. */
  ticketMs?: number;
  /** Frees a session that has had no lookup for this long. Five minutes by default. */
  sessionIdleMs?: number;
}

/** Starts a helper. It holds no plaintext, and keeps lookups private only if the sender's operator does not run it. */
export async function startHelper(options: HelperOptions): Promise<Server> {
  const settings = settingsOf('helper', options);
  const { secret, timeoutMs, logger } = settings;
  const limits = {
    ...limitsOf(options, HELPER_MEMORY, Number.MAX_SAFE_INTEGER),
    ...limitsOf(options, HELPER_LIMITS),
  };
  const kernels = await loadReceiverKernels(options.backend);
  const helper = new Helper(kernels, limits);

  const metrics = new Metrics('helper');
  metrics.gauge('reserved_bytes', 'Memory reserved for tickets, decks and sessions.', () => helper.memory.used);
  const decks = metrics.counter('decks_total', 'Decks offered, by outcome.', 'outcome');
  const deckBytes = metrics.counter('deck_bytes_total', 'Bytes of whole decks.');
  const endpoint = new DeckEndpoint(helper, {
    secret,
    timeoutMs,
    onOutcome(error, bytes) {
      if (error && !(error instanceof OtError)) logger.error({ err: error }, 'internal error');
      const { code: outcome = error ? 'INTERNAL' : 'dealt', message: reason } = error instanceof OtError ? error : {};
      decks.inc({ outcome });
      deckBytes.inc(bytes);
      logger.info({ outcome, reason, bytes }, 'deck');
    },
  });

  return serve(settings, {
    name: 'helper',
    kernels,
    metrics,
    context: { ...contextOf(settings, kernels), role: 'helper', memory: helper.memory },
    roleAt(pathname) {
      if (pathname.startsWith('/-/')) throw new OtError('NOT_FOUND', 'this helper does not offer that service');
      return helper;
    },
    decks: endpoint,
    close() {
      endpoint.close();
      helper.close();
    },
  });
}
