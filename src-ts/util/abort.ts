/** For each signal, the functions that wait for it. */
const waiting = new WeakMap<AbortSignal, Set<() => void>>();

function tellAll(this: AbortSignal): void {
  for (const listener of waiting.get(this) ?? []) listener();
}

/**
 * Calls `listener` when the signal aborts, and returns a function that stops listening. All callers share one listener
 * on the signal, since Node warns of a leak at the eleventh, and an application may give one signal to many calls.
 */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  const listeners = waiting.get(signal) ?? new Set();
  waiting.set(signal, listeners.add(listener));
  if (listeners.size === 1) signal.addEventListener('abort', tellAll);
  return () => {
    listeners.delete(listener);
    if (listeners.size === 0) signal.removeEventListener('abort', tellAll);
  };
}
