import { vi } from 'vitest';

/**
 * Runs a test of a timeout without waiting for it. The clock stands still until `run` calls its argument, as a tap does
 * to lose a message. From then on, each turn of the event loop counts as 10 ms.
 */
export async function withStall(run) {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  let nextTurn;
  function turn() {
    vi.advanceTimersByTime(10);
    nextTurn = setImmediate(turn);
  }
  try {
    return await run(() => {
      nextTurn ??= setImmediate(turn);
      return [];
    });
  } finally {
    clearImmediate(nextTurn);
    vi.useRealTimers();
  }
}
