// A pause that outlasts the library's timeout is too long for a test in a browser, so the rule is tested alone.
import { OtError } from 'helix-ot';
import { expect, test } from 'vitest';
import { persist } from '../../demo/common/persist.ts';

/** What the demo ends with when its attempts fail with these codes, and any further one succeeds. */
const outcomeOf = (codes, signal = new AbortController().signal) =>
  persist(signal, async () => {
    if (codes.length > 0) throw new OtError(codes.shift(), 'a failure');
    return 'a record';
  }).catch(({ code }) => code);

test('the demo outwaits any silence and one closed link, but no failed check and no cancelling', async () => {
  expect(await outcomeOf(['TIMEOUT', 'CLOSED', 'TIMEOUT', 'TIMEOUT', 'CLOSED'])).toBe('a record');
  expect(await outcomeOf(['CLOSED', 'CLOSED'])).toBe('CLOSED');
  expect(await outcomeOf(['INTEGRITY'])).toBe('INTEGRITY');
  expect(await outcomeOf(['TIMEOUT'], AbortSignal.abort())).toBe('TIMEOUT');
});
