export const DEFAULT_TIMEOUT_MS = 30_000;

/** Past this, `setTimeout` fires at once. */
export const MAX_TIMEOUT_MS = 2 ** 31 - 1;
