// A change to any of these digests is a change to the wire: docs/spec/extension.md and the version must follow it.
import { createHash } from 'node:crypto';
import { describe, expect, test, vi } from 'vitest';
import { loadExtensionKernels } from '../../../src-ts/kernels/generated/extension.js';
import { hasAesInstructions } from '../../../src-ts/kernels/kernels.js';
import { loadBaseOt } from '../../../src-ts/ot/base/load.js';
import { PATHS } from '../../support/aes-model.js';
import { seeded } from '../../support/bytes.js';
import { reseed } from '../../support/fixed-random.js';
import { parties } from './support.js';

vi.mock('../../../src-ts/util/random.js', () => import('../../support/fixed-random.js'));

/** The options, the digest with AES streams, and that with ChaCha20's. */
const PINNED = [
  [{}, '0e5469111d59947b9c55659d95b5fc64', 'c41b98a89c25b098d91d72c95cd60401'],
  [
    { k: 2, security: 'semi-honest', hash: 'mmo' },
    '69dbd0b12011e46363b7a9702b6de98b',
    '5e049730001006f4a65150140a80d87d',
  ],
  [{ variant: 'ext-Uu pi' }, 'dd4dd400705e5ef025bf2f21d129efc1', 'a781ec525a3c2a37a3c53946e0bb2153'],
  [{ k: 1 }, '58eab1fba6dfcdf32a7e6f7c4f05d0ba', '81e5b058a7309562d518f40a8cfaa54e'],
  [{ k: 8 }, '9bb29299dc770bcdd41dd7315be20074', '2ee279f41a76eb9adf2237999dbcb0e9'],
  [{ variant: 'ext-Su' }, '31852ecb6094392ecbaebab1e4d66a6a', 'd7a043856dd4e7fbfc273097386442fa'],
  [{ variant: 'ext-Su+' }, '05585780ac01c59fe1cf2830080ec968', 'f543e0a0e0ba3051f545b6bd399b153d'],
  [{ variant: 'ext-Su pi' }, 'bdb913ccef91e818e2847186199d095c', 'd84442a90e2f8dcef8860dc2556819ce'],
  [{ bits: 3 }, '5d37273c079448cfcf55b2d1519e6458', '187fbd1147bda48e4c2a9d3ab196efbb'],
  [{ bits: 76, variant: 'ext-Su+' }, 'ab9bec053524b61000441201e7a49a4e', 'a4e32e0d389f1ef17d32ff93ef3df54e'],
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
    async (options, byAes, byChaCha) => {
      expect(await within(() => transcript({ ...options, backend }))).toBe(
        hasAesInstructions({ backend }) ? byAes : byChaCha,
      );
    },
  );
});
