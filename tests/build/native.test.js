import { expect, test } from 'vitest';
import { addonFlags } from '../../scripts/build/native.js';

test('every compiler is given -fPIC but those for Windows', () => {
  const given = ['linux', 'darwin', 'win32'].map((platform) => addonFlags('x86', platform).includes('-fPIC'));
  expect(given).toEqual([true, true, false]);
});
