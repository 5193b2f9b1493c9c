import { OtError } from 'helix-ot';

/**
 * Repeats an attempt for as long as a server is silent, since the user can cancel. It repeats once after a link or a
 * session has closed. An answer that failed its check is never asked for again.
 */
export async function persist<T>(signal: AbortSignal, attempt: () => Promise<T>): Promise<T> {
  for (let closedBefore = false; ; ) {
    try {
      return await attempt();
    } catch (error) {
      const code = error instanceof OtError && !signal.aborted ? error.code : undefined;
      if (code !== 'TIMEOUT' && (code !== 'CLOSED' || closedBefore)) throw error;
      closedBefore = code === 'CLOSED';
    }
  }
}
