// The library's only source of randomness. Nothing can replace it: tests that need fixed bytes mock this module.

/** The most that `getRandomValues` fills in one call. */
const QUOTA = 65_536;

export function fillRandom(bytes: Uint8Array): Uint8Array {
  for (let at = 0; at < bytes.length; at += QUOTA) crypto.getRandomValues(bytes.subarray(at, at + QUOTA));
  return bytes;
}

export const randomBytes = (length: number): Uint8Array => fillRandom(new Uint8Array(length));
