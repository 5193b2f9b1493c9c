const SLICE_MS = 10;

/** For long loops: awaiting the returned function lets other tasks run once a slice of time is used up. */
export function pacer(): () => Promise<void> | undefined {
  let since = performance.now();
  return () => {
    if (performance.now() - since < SLICE_MS) return undefined;
    return new Promise((resolve) => setTimeout(resolve)).then(() => {
      since = performance.now();
    });
  };
}
