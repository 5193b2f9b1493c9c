// The limits that a server has unless its operator sets others. The command line shows them in its help.
import { DEFAULT_TIMEOUT_MS } from '../util/deadline.js';

export const SERVER_LIMITS = {
  maxConnections: 4096,
  maxConnectionsPerAddress: 1024,
  timeoutMs: DEFAULT_TIMEOUT_MS,
  idleMs: 300_000,
};

export const SENDER_LIMITS = {
  allowance: 300,
  maxDecks: 64,
  maxDecksPerIdentity: 16,
  uploadMs: 600_000,
  lifetimeMs: 3_600_000,
};

export const COPY_LIMITS = { copiesPerHour: 60 };

export const HELPER_MEMORY = { maxMemoryBytes: 2 ** 30 };

export const HELPER_LIMITS = { ticketMs: 20_000, sessionIdleMs: 300_000 };
