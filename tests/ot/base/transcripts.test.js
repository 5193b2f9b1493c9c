import { createHash } from 'node:crypto';
import { startBaseReceive, startBaseSend } from 'helix-ot/ot';
import { describe, expect, test, vi } from 'vitest';
import { BACKENDS } from '../../support/backends.js';
import { seeded } from '../../support/bytes.js';
import { reseed } from '../../support/fixed-random.js';
import { packed, picked, someChoices } from './support.js';

const drawn = vi.hoisted(() => []);
vi.mock('../../../src-ts/util/random.js', async () => {
  const { randomBytes } = await import('../../support/fixed-random.js');
  return { randomBytes: (length) => drawn[drawn.push(randomBytes(length)) - 1] };
});

/** A digest changes when the wire format does, or the order in which a party draws its randomness. */
const PINNED = [
  [{ protocol: 'masny-rindal' }, 'c17b28ce9c3ad7408637ab0f5dbc6d15'],
  [{ protocol: 'masny-rindal', length: 33, chosen: true }, 'e8e941b29c76f333e2cf01ab6316b3b9'],
  [{ protocol: 'masny-rindal-mlkem' }, '0206407cb6d0fc64601c4cea08a83b5a'],
  [{ protocol: 'chou-orlandi' }, '09e607d6fd439ce2001ca445f073c985'],
  [{ protocol: 'chou-orlandi', n: 3, length: 5 }, 'b3ef613d1164ea85534cfd8c73318024'],
  [{ protocol: 'naor-pinkas' }, '923cd79b0f5e3fdd560cd74187761dcf'],
];

async function startBoth(choices, options) {
  const messages = options.chosen ? [0, 1].map((b) => seeded(b)(choices.length * options.length)) : undefined;
  return [
    await startBaseSend(choices.length, { ...options, messages }),
    await startBaseReceive(packed(choices, options.n), choices.length, options),
  ];
}

describe.each(PINNED)('%o', (options, digest) => {
  const choices = someChoices(9, options.n);

  test.each(BACKENDS)('has the pinned transcript and outputs on %s', async (backend) => {
    reseed('base OT');
    const [sender, receiver] = await startBoth(choices, { ...options, backend });
    const hash = createHash('sha256');
    let message;
    for (const party of [sender, receiver, sender, receiver]) {
      message = party.step(message);
      hash.update(message);
    }
    const { all } = sender.finish();
    expect(receiver.finish()).toEqual(picked(all, choices, options.length));
    for (const run of all) hash.update(run);
    expect(hash.digest('hex').slice(0, 32)).toBe(digest);
  });

  test('wipes all the randomness that it drew, when a run fails', async () => {
    drawn.length = 0;
    const [sender, receiver] = await startBoth(choices, { ...options, nonce: new Uint8Array(32) });
    for (const party of [sender, receiver]) expect(() => party.step(Uint8Array.of(1))).toThrow(/cut short/);
    expect(drawn.length).toBeGreaterThan(1);
    expect(drawn.filter((bytes) => bytes.some(Boolean))).toEqual([]);
  });
});
