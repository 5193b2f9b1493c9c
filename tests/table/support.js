import { expect } from 'vitest';

/** Expects an OtError with this code, and this in its message. */
export async function refused(promise, code, message) {
  await expect(promise).rejects.toMatchObject({ name: 'OtError', code });
  await expect(promise).rejects.toThrow(message);
}
