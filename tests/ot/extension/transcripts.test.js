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
  [{}, '6fc396b71043350ac11d0abbb804326d'],
  [{ k: 2, security: 'semi-honest', hash: 'mmo' }, '6542f0eaec3064e4466243b37544214e'],
  [{ variant: 'ext-Uu pi' }, 'fea5250808d3d324d896fd846900d999'],
  [{ k: 1 }, 'bc94b65b61bed17695f0b2a7c600de3a'],
  [{ k: 8 }, '57b9ae6b0cb80c328673c898df947b6d'],
  [{ variant: 'ext-Su' }, 'fa5197ebe6e33c62b7ad274ed267af93'],
  [{ variant: 'ext-Su+' }, 'ebe433b504eca29a2f7e872a38853185'],
  [{ variant: 'ext-Su pi' }, '2482923acf53f918b676d29da0e5cdee'],
  [{ bits: 3 }, 'efacbd2517f27cfe451605c083c6afe7'],
  [{ bits: 76, variant: 'ext-Su+' }, 'bbe90a6d3038e51040268421d7a82f71'],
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
