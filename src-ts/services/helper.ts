import { loadReceiverKernels } from '../kernels/generated/receiver.js';
import { HELPER_LIMITS, HELPER_MEMORY } from '../server/defaults.js';
import { limitsOf, type Server, type ServerOptions, settingsOf } from '../server/options.js';
import { serve } from '../server/serve.js';
import { Budget } from '../util/budget.js';
import { deckHelper } from './deck/helper.js';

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
  const memory = new Budget(limitsOf(options, HELPER_MEMORY, Number.MAX_SAFE_INTEGER).maxMemoryBytes, 'a deck');
  const limits = limitsOf(options, HELPER_LIMITS);
  const kernels = await loadReceiverKernels(options.backend);
  return serve(settings, kernels, { role: 'helper', memory }, [deckHelper(kernels, limits)]);
}
