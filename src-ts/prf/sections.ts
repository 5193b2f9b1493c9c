/** Views of consecutive sections of an array, of the lengths given. One more view holds the rest. */
export function sections(bytes: Uint8Array, ...lengths: number[]): Uint8Array[] {
  let at = 0;
  const views = lengths.map((length) => {
    at += length;
    return bytes.subarray(at - length, at);
  });
  return [...views, bytes.subarray(at)];
}

/** A view of item i of a flat batch. */
export const item = (batch: Uint8Array, i: number, width: number): Uint8Array =>
  batch.subarray(i * width, (i + 1) * width);
