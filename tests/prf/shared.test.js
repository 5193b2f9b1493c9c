import { createHash } from 'node:crypto';
import fc from 'fast-check';
import { channelPair, darkMatter, dealShares, sharedDarkMatter } from 'helix-ot/prf';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Run } from '../../src-ts/prf/shared/run.js';
import { Suite } from '../../src-ts/prf/suite.js';
import { Queue } from '../../src-ts/util/queue.js';
import { BACKENDS } from '../support/backends.js';
import { hex, misaligned, seeded } from '../support/bytes.js';
import { reseed } from '../support/fixed-random.js';
import * as m from './model.js';
import { codeOf, FAULTS, faultAt, flip, tappedPair } from './tamper.js';

vi.mock('../../src-ts/util/random.js', () => import('../support/fixed-random.js'));

const PROTOCOLS = ['two-round', 'four-round'];
const TRANSCRIPTS = {
  'two-round': '468a7e15b0e1ca5afabce1508eccc666fbee51506ad8b308bbe5d76b7a75a50d',
  'four-round': '702827a4ceb8ad24622c225bdb396a5c3169b6fcf7ab3bcef4dc67b7b2c24da9',
};
const SETTINGS_BYTES = 42;
const DEAL_HEADER_BYTES = 40;

async function setUp({ protocol, params = 'DM384', backend, count = 2 }) {
  const random = seeded(`${params} ${count}`);
  const bytes = Number(params.slice(2)) / 8;
  const id = random(32);
  const keys = [0, 1].map(() => random(2 * bytes));
  const inputs = [0, 1].map(() => misaligned(random(count * bytes)));
  const parties = await Promise.all(keys.map((key) => sharedDarkMatter({ key, id, params, backend })));
  const deal = async () => (await dealShares(count, { protocol, params, backend })).map(misaligned);
  const start = (channels, dealt, options) =>
    parties.map((party, i) => party.prepare(dealt[i]).weak(channels[i], inputs[i], options));
  const plain = (await darkMatter({ key: m.xor(...keys), id, params })).weak(m.xor(...inputs));
  return { id, keys, inputs, parties, deal, start, plain };
}

/** Runs a batch. A message's round is one more than that of the latest message that its sender had read. */
async function record({ start }, dealt) {
  const [sent, read] = [
    [[], []],
    [0, 0],
  ];
  const channels = tappedPair((bytes, side) => {
    sent[side].push({ bytes, round: (sent[1 - side][read[side] - 1]?.round ?? 0) + 1 });
    return [bytes];
  }).map((end, side) => ({ ...end, receive: (signal) => end.receive(signal).finally(() => read[side]++) }));
  const shares = await Promise.all(start(channels, dealt));
  const bodies = sent.map((all) => all.map(({ bytes }, i) => bytes.subarray(i === 0 ? SETTINGS_BYTES : 0)));
  return { shares, sent, bodies };
}

describe.each(PROTOCOLS)('%s', (protocol) => {
  describe.each(m.SETS)('%s', (params) => {
    test.each(BACKENDS)('shares reconstruct to the plain PRF on %s', async (backend) => {
      for (const count of backend === 'js' ? [0, 1, 49] : [0, 1, 7, 8, 9, 33, 127, 128, 129, 1025]) {
        const { parties, deal, start, plain } = await setUp({ protocol, params, backend, count });
        const shares = await Promise.all(start(channelPair(), await deal()));
        expect(hex(parties[0].reconstruct(...shares))).toBe(hex(plain));
      }
    });

    test('takes the published rounds and bits', async () => {
      const count = 3;
      const setting = await setUp({ protocol, params, count });
      const dealt = await setting.deal();
      const bitsEach = (parts) => (8 * m.join(parts).length) / count;
      const dealtBits = dealt.map((bytes) => bitsEach([bytes.subarray(DEAL_HEADER_BYTES)]));
      const { sent, bodies } = await record(setting, dealt);
      const n = Number(params.slice(2));
      const rounds = sent.map((all) => all.map(({ round }) => round).join());
      if (protocol === 'two-round') {
        expect(rounds).toEqual(['1,2', '1,2']);
        expect(bodies.map(bitsEach)).toEqual([4 * n, 4 * n]);
        expect(dealtBits).toEqual(Array(2).fill(4 * n + 8 * Math.ceil(n / 5)));
      } else {
        expect(rounds).toEqual(['1,2,4', '1,2,3']);
        expect(bitsEach(bodies.flat())).toBe(13 * n);
        expect(dealtBits[0] + dealtBits[1]).toBe(17 * n);
      }
    });
  });

  test.each(BACKENDS)('the transcript is pinned on %s', async (backend) => {
    const setting = await setUp({ protocol, backend, count: 3 });
    reseed(protocol);
    const dealt = await setting.deal();
    const hash = createHash('sha256').update(m.join(dealt));
    const { sent, shares } = await record(setting, dealt);
    hash.update(m.join([...sent.flat().map(({ bytes }) => bytes), ...shares]));
    expect(hash.digest('hex')).toBe(TRANSCRIPTS[protocol]);
  });

  const messages = [0, 1].flatMap((side) => (protocol === 'two-round' ? [0, 1] : [0, 1, 2]).map((i) => [side, i]));

  describe.each(messages)("side %i's message %i", (side, number) => {
    test.each(Object.keys(FAULTS))('%s: both parties settle, and wipe their deals', async (fault) => {
      const { deal, start } = await setUp({ protocol });
      const dealt = await deal();
      const channels = tappedPair(faultAt(side, number, FAULTS[fault]));
      const codes = await Promise.all(start(channels, dealt, { timeoutMs: 30 }).map(codeOf));
      if (fault === 'stalled') expect(codes[1 - side]).toMatch(/TIMEOUT|CLOSED|BAD_MESSAGE|VERSION/);
      else expect(codes[1 - side]).toBe(fault === 'killed' ? 'CLOSED' : 'BAD_MESSAGE');
      expect(codes[side]).toMatch(/ok|CLOSED|TIMEOUT/);
      expect(m.join(dealt).some(Boolean)).toBe(false);
    });

    test('corrupted: nobody notices, the shares stay well formed, and only that item is wrong', async () => {
      const { parties, deal, start, plain } = await setUp({ protocol });
      const channels = tappedPair(faultAt(side, number, (message) => flip(message.length - 1, 0xff)(message)));
      const y = parties[0].reconstruct(...(await Promise.all(start(channels, await deal()))));
      expect(y.subarray(0, 22)).toEqual(plain.subarray(0, 22));
      expect(y.subarray(22)).not.toEqual(plain.subarray(22));
    });
  });

  test('a change to any byte of the settings is refused', async () => {
    const { deal, start } = await setUp({ protocol });
    for (let at = 0; at < SETTINGS_BYTES; at++) {
      const codes = await Promise.all(start(tappedPair(faultAt(0, 0, flip(at, 1))), await deal()).map(codeOf));
      expect(codes).toEqual(['CLOSED', at === 0 ? 'VERSION' : 'UNSUPPORTED']);
    }
  });

  test('a channel that holds messages, and blocks until they are read, changes nothing', async () => {
    const { parties, deal, start, plain } = await setUp({ protocol });
    const held = [[], []];
    const channels = channelPair().map((end, side) => ({
      ...end,
      send: (message) => new Promise((taken) => held[side].push({ message, taken }) && end.send(Uint8Array.of(0))),
      async receive(signal) {
        await end.receive(signal);
        const { message, taken } = held[1 - side].shift();
        taken();
        await new Promise((resolve) => setTimeout(resolve, 2));
        return message.slice();
      },
    }));
    expect(parties[0].reconstruct(...(await Promise.all(start(channels, await deal()))))).toEqual(plain);
  });

  test('a channel that hands over the very arrays that were sent changes nothing', async () => {
    const { parties, deal, start, plain } = await setUp({ protocol });
    const inboxes = [new Queue(), new Queue()];
    const channels = inboxes.map((inbox, side) => ({
      send: (message) => inboxes[1 - side].put(message),
      receive: (signal) => inbox.take(signal),
      close() {},
    }));
    expect(parties[0].reconstruct(...(await Promise.all(start(channels, await deal()))))).toEqual(plain);
  });

  test('closing wipes an unused batch, and leaves one that is under way alone', async () => {
    const { inputs, parties, deal, plain } = await setUp({ protocol });
    const prepare = async () => (await deal()).map((dealt, i) => parties[i].prepare(dealt));
    const hold = vi.spyOn(Run.prototype, 'hold');
    onTestFinished(() => vi.restoreAllMocks());
    const unused = await prepare();
    const holdsSecrets = () => m.join(hold.mock.calls.flat()).some(Boolean);
    expect(holdsSecrets()).toBe(true);
    for (const batch of [...unused, ...unused]) batch.close();
    expect(holdsSecrets()).toBe(false);
    expect(await codeOf(unused[0].weak(channelPair()[0], inputs[0]))).toBe('CLOSED');

    const batches = await prepare();
    const running = channelPair().map((end, i) => batches[i].weak(end, inputs[i]));
    for (const batch of batches) batch.close();
    expect(parties[0].reconstruct(...(await Promise.all(running)))).toEqual(plain);
  });

  test('the key enters no kernel before the online phase, so the benchmark counts all work on it', async () => {
    const { keys, inputs, parties, deal } = await setUp({ protocol });
    const dealt = await deal();
    const spies = ['xor', 'xorKey', 'addProduct'].map((method) => vi.spyOn(Suite.prototype, method));
    onTestFinished(() => vi.restoreAllMocks());
    const sawKey = () => spies.some(({ mock }) => mock.calls.flat().map(hex).includes(hex(keys[0])));
    const batches = parties.map((party, i) => party.prepare(dealt[i]));
    expect(sawKey()).toBe(false);
    await Promise.all(channelPair().map((end, i) => batches[i].weak(end, inputs[i])));
    expect(sawKey()).toBe(true);
  });
});

describe('against the model', () => {
  const cut = (bytes, size, ...widths) => {
    let at = 0;
    return widths.map((width) => {
      at += width * size;
      return bytes.slice(at - width * size, at);
    });
  };

  test.each(m.SETS)('two-round messages and shares at %s', async (params) => {
    const setting = await setUp({ protocol: 'two-round', params, count: 1 });
    const { n, bytes, toeplitz, compress } = m.model(params, setting.id);
    const dealt = await setting.deal();
    const parts = dealt.map((all) => cut(all.subarray(DEAL_HEADER_BYTES), bytes, 2, 1, 1, 2));
    const [R, r, s, packed] = [0, 1, 2, 3].map((section) => parts.map((part) => part[section]));
    const g = packed.map((each) => m.readTrits(each, n));
    expect(m.add(...g)).toEqual(m.toBits(m.xor(...s, toeplitz(m.xor(...R), m.xor(...r)))));

    const { bodies, shares } = await record(setting, dealt);
    const [k, x] = [setting.keys, setting.inputs];
    const second = [0, 1].map((i) => m.xor(toeplitz(m.xor(...k, ...R), x[i]), toeplitz(R[i], m.xor(...x, ...r)), s[i]));
    const w = m.toBits(m.xor(...second));
    for (const i of [0, 1]) {
      expect(bodies[i]).toEqual([m.join([m.xor(k[i], R[i]), m.xor(x[i], r[i])]), second[i]]);
      expect(shares[i]).toEqual(m.toPlanes(compress(w.map((bit, j) => (bit * (1 - i) + g[i][j] * (1 + bit)) % 3))));
    }
  });

  test.each(m.SETS)('four-round messages and shares at %s', async (params) => {
    const setting = await setUp({ protocol: 'four-round', params, count: 1 });
    const { n, bytes, toeplitz, compress } = m.model(params, setting.id);
    const dealt = await setting.deal();
    const parts = dealt.map((all) => cut(all.subarray(DEAL_HEADER_BYTES), bytes, 2, 1, 1, 1));
    const [R, p, r, q] = [0, 1, 2, 3].map((section) => parts.map((part) => part[section]));
    const [, ...pads] = cut(dealt[0].subarray(DEAL_HEADER_BYTES), bytes, 5, 2, 2);
    const [, c, chosenPad] = cut(dealt[1].subarray(DEAL_HEADER_BYTES), bytes, 5, 1, 2);
    const values = (planes) => m.fromPlanes(planes, n);
    const pick = (pair, bits) => bits.map((bit, j) => pair[bit][j]);
    expect(values(chosenPad)).toEqual(pick(pads.map(values), m.toBits(c)));

    const { bodies, shares } = await record(setting, dealt);
    const [k, x] = [setting.keys, setting.inputs];
    const w = [0, 1].map((i) => {
      expect(q[i]).toEqual(m.xor(toeplitz(R[1 - i], r[i]), p[1 - i]));
      expect(bodies[i][0]).toEqual(m.xor(x[i], r[i]));
      const [[ownKey, ownH], [otherKey, otherH]] = [i, 1 - i].map((side) => cut(bodies[side][1], bytes, 2, 1));
      expect(ownKey).toEqual(m.xor(k[i], R[i]));
      const b = m.xor(ownH, toeplitz(R[i], bodies[1 - i][0]), p[i]);
      expect(new Set(b).size).toBeGreaterThan(bytes / 2);
      return m.xor(toeplitz(k[i], x[i]), b, toeplitz(otherKey, x[i]), otherH, q[i]);
    });
    expect(bodies[1][2]).toEqual(m.xor(w[1], c));
    const offers = m.split(bodies[0][2], 2 * bytes).map((offer, v) => {
      const which = m.toBits(bodies[1][2]).map((e) => e ^ v);
      return m.xor(values(offer), pick(pads.map(values), which));
    });
    const z = m.subtract(m.toBits(w[0]), offers[0]);
    expect(new Set(z)).toEqual(new Set([0, 1, 2]));
    expect(m.add(offers[1], z)).toEqual(m.toBits(w[0]).map((bit) => 1 - bit));
    expect(shares).toEqual([z, pick(offers, m.toBits(w[1]))].map((share) => m.toPlanes(compress(share))));
  });
});

test('parties that differ in their deal, protocol or id fail at once, and say in what', async () => {
  const { keys, inputs, parties, deal } = await setUp({});
  const stranger = await sharedDarkMatter({ key: keys[1], id: new Uint8Array(32) });
  const cases = [
    [/"dealt"/, parties[1], async () => (await deal())[1]],
    [/"protocol"/, parties[1], async () => (await dealShares(2, { protocol: 'four-round' }))[1]],
    [/"id"/, stranger, (dealt) => dealt[1]],
    [/same role/, parties[1], (dealt) => dealt[0].slice()],
  ];
  for (const [message, other, part] of cases) {
    const [dealt, channels] = [await deal(), channelPair()];
    const otherDealt = await part(dealt);
    const runs = [
      parties[0].prepare(dealt[0]).weak(channels[0], inputs[0]),
      other.prepare(otherDealt).weak(channels[1], inputs[1]),
    ];
    await Promise.all(runs.map((run) => expect(run).rejects.toThrow(message)));
  }
});

test('a deal serves once, even while its run is under way, and a silent peer can be given up on', async () => {
  const { inputs, parties, deal } = await setUp({});
  const [dealt, other] = await deal();
  const batch = parties[0].prepare(dealt);
  expect(() => parties[0].prepare(dealt)).toThrow(/one batch only/);
  const stop = new AbortController();
  const running = batch.weak(channelPair()[0], inputs[0], { signal: stop.signal });
  const again = () => expect(batch.weak(channelPair()[0], inputs[0])).rejects.toThrow(/once only/);
  await again();
  stop.abort('enough');
  await expect(running).rejects.toBe('enough');
  await again();
  expect(await codeOf(parties[1].prepare(other).weak(channelPair()[0], inputs[1], { timeoutMs: 5 }))).toBe('TIMEOUT');
});

test('bad arguments are named, and leave the batch unspent', async () => {
  const { inputs, parties, deal, plain } = await setUp({});
  const [dealt, channels, [smaller]] = [await deal(), channelPair(), await dealShares(2, { params: 'DM256' })];
  expect(() => parties[0].prepare(dealt[0].subarray(0, -1))).toThrow(/bytes long/);
  expect(() => parties[0].prepare(dealt[0].slice().fill(243, -1))).toThrow(/malformed trits/);
  expect(() => parties[0].prepare(smaller)).toThrow(/not for DM384/);
  await expect(dealShares(65_537)).rejects.toThrow(/count must be/);
  await expect(dealShares(1, { protocol: 'one-round' })).rejects.toThrow(/protocol must be/);
  const batches = parties.map((party, i) => party.prepare(dealt[i]));
  expect(batches[0].count).toBe(2);
  await expect(batches[0].weak(channels[0], inputs[0].subarray(48))).rejects.toThrow(/inputs must be 96 bytes/);
  await expect(batches[0].weak(channels[0], inputs[0], { signal: AbortSignal.abort('no') })).rejects.toBe('no');
  await expect(batches[0].weak({}, inputs[0])).rejects.toThrow(/must be a Channel/);
  const running = batches.map((batch, i) => batch.weak(channels[i], inputs[i]));
  for (const input of inputs) input.fill(0);
  const shares = await Promise.all(running);
  expect(parties[0].reconstruct(...shares)).toEqual(plain);
  expect(() => parties[0].reconstruct(shares[0], shares[1].subarray(22))).toThrow(/other must be 44 bytes/);
  expect(() => parties[0].reconstruct(shares[0], new Uint8Array(44).fill(1))).toThrow(/malformed trits/);
  expect(() => parties[0].reconstruct(shares[0], new Uint8Array(44).fill(2, -1))).toThrow(/malformed trits/);
});

test('a mangled deal is refused as a bad argument, or reaches the channel', async () => {
  const { inputs, parties, deal } = await setUp({});
  const [dealt] = await deal();
  const edits = fc.array(fc.tuple(fc.oneof(fc.nat(7), fc.nat(dealt.length - 1)), fc.nat(255)), { maxLength: 3 });
  const lengths = fc.oneof(fc.constant(dealt.length), fc.nat(dealt.length));
  const [closed] = channelPair();
  closed.close();
  const property = fc.asyncProperty(edits, lengths, async (changes, length) => {
    const mangled = dealt.slice(0, length);
    for (const [at, byte] of changes) mangled[at] = byte;
    const outcome = await codeOf((async () => parties[0].prepare(mangled).weak(closed, inputs[0]))());
    expect(String(outcome)).toMatch(/^CLOSED$|^RangeError: dealt /);
  });
  await fc.assert(property, { seed: 6, numRuns: 300 });
});
