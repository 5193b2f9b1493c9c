import { OtError } from '../../errors.js';

/** Settles as `work` does, or with the signal's reason if that comes first. */
export function unlessAborted<T>(work: T | Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal?.removeEventListener('abort', abort));
  });
}

/** Waits for an application's callback, which has no deadline of its own. */
export async function inTime<T>(
  name: string,
  work: T | Promise<T>,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<T> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const late = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new OtError('TIMEOUT', `${name} took over ${timeoutMs} ms`)), timeoutMs);
  });
  try {
    return await unlessAborted(Promise.race([work, late]), signal);
  } finally {
    clearTimeout(timer);
  }
}
