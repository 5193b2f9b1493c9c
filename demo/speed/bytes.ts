export const random = (length: number): Uint8Array => crypto.getRandomValues(new Uint8Array(length));

export const same = (a: Uint8Array, b: Uint8Array): boolean =>
  a.length === b.length && a.every((byte, i) => byte === b[i]);
