// A change to any of these digests is a change to the wire: docs/spec/extension.md and the version must follow it.
import { createHash } from 'node:crypto';
import { describe, expect, test, vi } from 'vitest';
import { loadExtensionKernels } from '../../../src-ts/kernels/generated/extension.js';
import { loadBaseOt } from '../../../src-ts/ot/base/load.js';
import { PATHS } from '../../support/aes-model.js';
import { seeded } from '../../support/bytes.js';
import { reseed } from '../../support/fixed-random.js';
import { parties } from './support.js';

vi.mock('../../../src-ts/util/random.js', () => import('../../support/fixed-random.js'));

const PINNED = [
  [{}, '55366f995c0bab6043dac8168f72145d'],
  [{ k: 2, security: 'semi-honest', hash: 'mmo' }, 'f61655288bc85aed14c66d464e6673ea'],
  [{ variant: 'ext-Uu pi' }, '5e8e84b217b3ffa8d06fe690f2ed99e4'],
  [{ k: 1 }, 'd7e404fe29a9fd9bf56880dc9144cadd'],
  [{ k: 8 }, 'ff1291bced8cbd03efec7e10586657e6'],
  [{ variant: 'ext-Su' }, '39c207c2edf179352006a3618f1d7aa1'],
  [{ variant: 'ext-Su+' }, '9663891483b84b30f494eca89d755f15'],
  [{ variant: 'ext-Su pi' }, 'f58265fe40de33743fc904a02f06c89c'],
  [{ bits: 3 }, '6064a4872a8971bcff8e5cae9b589677'],
  [{ bits: 76, variant: 'ext-Su+' }, 'ddcc02bcfe84caf519eca49e3cd9e6fa'],
];

async function transcript(options) {
  // Once both are loaded, the parties draw their randomness in a fixed order.
  await Promise.all([loadExtensionKernels(options.backend), loadBaseOt('masny-rindal', 1, options.backend)]);
  reseed('transcript');
  const random = seeded('inputs');
  const { sender, receiver, log } = await parties(options);
  const [, chosen] = await Promise.all([sender.random(2100), receiver.random(2100)]);
  if (!options.bits) {
    await Promise.all([sender.precompute(9), receiver.precompute(9)]);
    await Promise.all([sender.send(random(9 * 20), random(9 * 20), 20), receiver.receive(random(2), 9, 20)]);
    await Promise.all([sender.sendOffsets(random(9 * 3), 3), receiver.receiveOffsets(random(2), 9, 3)]);
  }
  const hash = createHash('sha256').update(chosen.messages);
  for (const party of ['sender', 'receiver'])
    for (const { from, message } of log) if (from === party) hash.update(message);
  return hash.digest('hex').slice(0, 32);
}

describe.each(PATHS)('on %s', (_, backend, within) => {
  test.each(backend === 'js' ? PINNED.slice(0, 1) : PINNED)(
    'the transcript of %o is pinned',
    async (options, digest) => {
      expect(await within(() => transcript({ ...options, backend }))).toBe(digest);
    },
  );
});
