// Peers that cheat, played by the reference's handshake with bodies made here.
import fc from 'fast-check';
import { startBaseReceive, startBaseSend } from 'helix-ot/ot';
import sodium from 'libsodium-wrappers-sumo';
import { describe, expect, test } from 'vitest';
import { loadBaseOt } from '../../../src-ts/ot/base/load.js';
import { atOnce } from '../../../src-ts/ot/base/slices.js';
import { Handshake } from '../../../src-ts/ot/settings.js';
import { BACKENDS } from '../../support/backends.js';
import { fromHex, hex, seeded } from '../../support/bytes.js';
import { handshake, join, pack, unpack } from './reference.js';
import { GROUP_PROTOCOLS, PROTOCOLS, packed, record, someChoices } from './support.js';

const KEM = 'masny-rindal-mlkem';
const bytes = seeded('guards');
const point = () => sodium.crypto_core_ristretto255_from_hash(bytes(64));
const repeat = (count, item) => Array(count).fill(item);
const keysOf = (...runs) => runs.map(hex).join('').match(/.{32}/g);
const pointsPerTransfer = (protocol) => (protocol === 'masny-rindal' ? 2 : 1);

/** Gives a new party a valid header and then `body`, and returns its result. */
async function confront(role, count, options, body) {
  const party = await (role === 'sender'
    ? startBaseSend(count, options)
    : startBaseReceive(packed(someChoices(count)), count, options));
  const { header } = handshake(role === 'sender' ? 'receiver' : 'sender', count, options);
  try {
    party.step(join([header, ...body]));
  } catch (error) {
    expect(() => party.finish()).toThrow(/failed/);
    throw error;
  }
  return party.finish();
}

const refusal = (text) => ({ code: 'BAD_MESSAGE', party: 'peer', message: expect.stringContaining(text) });

describe.each(PROTOCOLS)('%s', (protocol) => {
  test('keeps all keys apart when a receiver sends one value everywhere', async () => {
    const body = protocol === KEM ? [new Uint8Array(9 * 2336)] : repeat(9 * pointsPerTransfer(protocol), point());
    const { all } = await confront('sender', 9, { protocol }, body);
    expect(new Set(keysOf(...all)).size).toBe(18);
  });

  test('gives all new keys when the party that drew the nonce replays a whole run', async () => {
    const { sent, offered, received } = await record(someChoices(3), { protocol });
    const senderLeads = !protocol.startsWith('masny');
    const party = await (senderLeads
      ? startBaseReceive(packed(someChoices(3)), 3, { protocol })
      : startBaseSend(3, { protocol }));
    for (const message of senderLeads ? sent.sender : sent.receiver) party.step(message);
    const keys = senderLeads ? keysOf(received, party.finish()) : keysOf(...offered.all, ...party.finish().all);
    expect(new Set(keys).size).toBe(senderLeads ? 6 : 12);
  });

  test('changes every key with the ids, their order, the context or the nonce', async () => {
    const ot = await loadBaseOt(protocol, 3);
    const sender = ot.sender();
    const common = { ids: { sender: 'a', receiver: 'b' }, nonce: bytes(32) };
    const changes = [
      {},
      { ids: { sender: 'b', receiver: 'a' } },
      { ids: { sender: 'ab', receiver: '' } },
      { context: bytes(1) },
      { nonce: bytes(32) },
    ];
    const terms = { suite: 'base', role: 'sender', leader: 'sender', settings: {} };
    const sids = changes.map((change) => new Handshake(ot.kernels, terms, { ...common, ...change }).sid);
    const request = atOnce(ot.receiver(Uint8Array.of(5)).request(sids[0], sender.offer(sids[0])));
    // The same secrets and the same request each time: only the session id differs.
    const keys = [...sids, sids[0]].map((sid) => atOnce(sender.answer(sid, request)).keys);
    expect(keys.pop()).toEqual(keys[0]);
    expect(new Set(keysOf(...keys)).size).toBe(6 * changes.length);
  });
});

test('Naor-Pinkas keeps its two keys apart when Y is half of C', async () => {
  const ot = await loadBaseOt('naor-pinkas', 1);
  const [sender, sid] = [ot.sender(), bytes(32)];
  const total = sender.offer(sid).subarray(32, 64);
  const half = sodium.crypto_core_ristretto255_scalar_invert(join([Uint8Array.of(2), new Uint8Array(31)]));
  const request = sodium.crypto_scalarmult_ristretto255(half, total);
  expect(sodium.crypto_core_ristretto255_sub(total, request)).toEqual(request);
  expect(new Set(keysOf(atOnce(sender.answer(sid, request)).keys)).size).toBe(2);
});

test.each([0, 15, 16, 47])('Naor-Pinkas catches an opening changed in byte %i', async (at) => {
  const options = { protocol: 'naor-pinkas' };
  const [sender, receiver] = [await startBaseSend(1, options), await startBaseReceive(Uint8Array.of(1), 1, options)];
  const opening = sender.step(receiver.step(sender.step()));
  expect(() => receiver.step(opening.with(at, opening[at] ^ 1))).toThrow(
    expect.objectContaining({ code: 'PEER_CHEATED' }),
  );
  expect(() => receiver.step(opening)).toThrow(expect.objectContaining({ code: 'CLOSED' }));
});

const valid = point();
const BAD_POINTS = {
  'the identity': new Uint8Array(32),
  'the identity as p': fromHex(`ed${'ff'.repeat(30)}7f`),
  'a number above p': fromHex(`f3${'ff'.repeat(30)}7f`),
  'a point with its top bit set': valid.with(31, valid[31] | 0x80),
  'a negative number': fromHex(`01${'00'.repeat(31)}`),
  'a number off the curve': fromHex('26948d35ca62e643e26a83177332e6b6afeb9d08e4268b650f1f5bbd8d81d371'),
  'the number for which y is 0': fromHex(`ec${'ff'.repeat(30)}7f`),
};

describe.each(GROUP_PROTOCOLS)('%s', (protocol) => {
  const points = 9 * pointsPerTransfer(protocol);

  describe.each(BACKENDS.filter((backend) => backend !== 'js'))('on %s', (backend) => {
    const options = { protocol, backend };

    test.each(Object.entries(BAD_POINTS))('refuses %s, and says where', async (_, bad) => {
      for (const at of [0, 3, points - 1]) {
        const request = repeat(points, valid).with(at, bad);
        await expect(confront('sender', 9, options, request)).rejects.toMatchObject(refusal(`point ${at} of`));
      }
      const offer = repeat(protocol === 'naor-pinkas' ? 3 : 1, valid);
      for (const at of offer.slice(0, 2).keys()) {
        const confronting = confront('receiver', 1, options, offer.with(at, bad));
        await expect(confronting).rejects.toMatchObject(refusal(`point ${at} of`));
      }
    });
  });

  test('accepts just the strings that libsodium takes for points', async () => {
    const strings = fc.uint8Array({ minLength: 32, maxLength: 32 });
    const verdicts = new Set();
    const property = fc.asyncProperty(strings, async (string) => {
      string[31] &= 0x7f;
      const request = repeat(pointsPerTransfer(protocol), string);
      const outcome = await confront('sender', 1, { protocol }, request).catch((error) => error);
      const isPoint = sodium.crypto_core_ristretto255_is_valid_point(string) && !sodium.is_zero(string);
      expect(outcome.code).toBe(isPoint ? undefined : 'BAD_MESSAGE');
      verdicts.add(isPoint);
    });
    await fc.assert(property, { seed: 5, numRuns: 80 });
    expect(verdicts.size).toBe(2);
  });
});

describe(KEM, () => {
  test.each([
    [0, 0, 3329],
    [1, 767, 3329],
    [1, 300, 4095],
  ])('refuses r_%i with coefficient %i set to %i', async (branch, at, value) => {
    const transfer = (number) => {
      const vectors = repeat(2, repeat(768, 3328));
      return [bytes(32), ...vectors.with(branch, vectors[branch].with(at, number)).map(pack)];
    };
    const confronting = confront('sender', 2, { protocol: KEM }, [...transfer(3328), ...transfer(value)]);
    await expect(confronting).rejects.toMatchObject(refusal('transfer 1 of'));
  });

  test.each([0, 1])('sends two uniform vectors for the choice %i', async (choice) => {
    const ot = await loadBaseOt(KEM, 128);
    const request = atOnce(ot.receiver(new Uint8Array(16).fill(255 * choice)).request(bytes(32)));
    for (const branch of [0, 1]) {
      const counts = repeat(3329, 0);
      for (let at = 32 + 1152 * branch; at < request.length; at += 2336) {
        for (const number of unpack(request.subarray(at, at + 1152))) counts[number]++;
      }
      const mean = (128 * 768) / 3329;
      const chiSquared = counts.reduce((sum, count) => sum + (count - mean) ** 2 / mean, 0);
      expect(Math.abs(chiSquared - 3328)).toBeLessThan(7 * Math.sqrt(2 * 3328));
    }
  });

  test('reports nothing about ciphertexts that do not decrypt', async () => {
    expect(await confront('receiver', 3, { protocol: KEM }, [bytes(3 * 2176)])).toHaveLength(3 * 16);
  });
});
