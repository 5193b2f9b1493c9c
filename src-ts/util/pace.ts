// Sharing a thread: long work stops now and then, so that a page keeps drawing and a server keeps answering.

const SLICE_MS = 10;

/** Resolves in a later task. A timer would wait 4 ms in a browser, and a second in a hidden tab. */
export function nextTask(): Promise<unknown> {
  return new Promise((resolve) => {
    // The fake timers of Vitest and Jest carry a `clock`, and never fire by themselves.
    if (typeof setImmediate === 'function' && !('clock' in setImmediate)) return setImmediate(resolve);
    if (typeof MessageChannel !== 'function') return setTimeout(resolve);
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(0);
  });
}

/** For long loops: awaiting the returned function lets other tasks run once a slice of time is used up. */
export function pacer(): () => Promise<void> | undefined {
  let since = performance.now();
  return () => {
    if (performance.now() - since < SLICE_MS) return undefined;
    return nextTask().then(() => {
      since = performance.now();
    });
  };
}
