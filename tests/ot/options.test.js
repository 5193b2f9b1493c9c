import { PassThrough } from 'node:stream';
import { loadCore } from 'helix-ot/core';
import {
  baseReceive,
  baseSend,
  channelPair,
  messagePortChannel,
  multiplex,
  OneOfNReceiver,
  OneOfNSender,
  OtReceiver,
  OtSender,
  rtcChannel,
  startBaseReceive,
  startBaseSend,
  streamChannel,
  webSocketChannel,
} from 'helix-ot/ot';
import * as prf from 'helix-ot/prf';
import * as primitives from 'helix-ot/primitives';
import { loadVoprf } from 'helix-ot/voprf';
import { describe, expect, test } from 'vitest';
import { checkOptions } from '../../src-ts/util/options.js';
import { roles } from '../prf/oprf-roles.js';
import { expectRandomOts, expectSame, parties, tappedPair } from './extension/support.js';

const ML_KEM = 'masny-rindal-mlkem';
const bit = Uint8Array.of(1);
const block = new Uint8Array(16);
const key = prf.generatePrfKey();

const refusalOf = (name) => ({ name: 'TypeError', message: expect.stringContaining(`no option "${name}"`) });

/** Requires a promise that rejects, so a call that throws at once fails this too. */
const expectRejects = (call, name) => expect(call({ [name]: 1 })).rejects.toMatchObject(refusalOf(name));
const expectThrows = (call, name) => expectRejects(async (options) => void call(options), name);

describe('an option that is unknown, or cannot apply, is refused', () => {
  test.each([
    ['OtSender.setup', (end, more) => OtSender.setup(end, more), 'secuirty bits'],
    ['OtReceiver.setup', (end, more) => OtReceiver.setup(end, more), 'delta bits'],
    ['OneOfNSender.setup', (end, more) => OneOfNSender.setup(end, { bits: 2, ...more }), 'delta k hash'],
    ['OneOfNReceiver.setup', (end, more) => OneOfNReceiver.setup(end, { bits: 2, ...more }), 'delta k hash'],
    ['baseSend', (end, more) => baseSend(end, 1, more), 'contxt security'],
    ['baseReceive', (end, more) => baseReceive(end, bit, 1, more), 'messages out'],
    ['startBaseSend', (_, more) => startBaseSend(1, more), 'signal timeoutMs startTimeoutMs'],
    ['startBaseReceive', (_, more) => startBaseReceive(bit, 1, more), 'signal timeoutMs messages'],
    ['ids', (end, more) => OtSender.setup(end, { ids: { sender: 'a', receiver: 'b', ...more } }), 'helper'],
    ['loadCore', (_, more) => loadCore(more), 'backEnd'],
    ['loadVoprf', (_, more) => loadVoprf(more), 'info'],
    ...Object.entries(primitives).map(([name, load]) => [name, (_, more) => load(more), 'backEnd']),
    ['darkMatter', (_, more) => prf.darkMatter({ ...key, ...more }), 'param'],
    ['sharedDarkMatter', (_, more) => prf.sharedDarkMatter({ ...key, ...more }), 'protocol'],
    ['dealShares', (_, more) => prf.dealShares(1, more), 'key'],
    ['createOprfHelper', (_, more) => prf.createOprfHelper(more), 'authorize'],
    ['createOprfSender', (_, more) => prf.createOprfSender({ ...key, trustedClients: true, ...more }), 'authorize'],
    ['createOprfClient', (end, more) => prf.createOprfClient({ sender: () => end, ...more }), 'expected'],
    ['its expect', (end, more) => prf.createOprfClient({ sender: () => end, expect: more, timeoutMs: 50 }), 'ID'],
    ['connectOprf', (_, more) => prf.connectOprf({ sender: 'ws://127.0.0.1:9', ...more }), 'senderKey'],
  ])('by %s, which sends nothing and leaves the channel open', async (_, call, names) => {
    const { ends, log } = tappedPair();
    for (const name of names.split(' ')) await expectRejects((options) => call(ends[0], options), name);
    expect(log).toEqual([]);
    await Promise.all([baseSend(ends[0], 1), baseReceive(ends[1], bit, 1)]);
  });

  test('by a sender of base OTs whose `chosen` and `messages` disagree', async () => {
    await expect(startBaseSend(1, { chosen: true })).rejects.toThrow('chosen must be true with messages');
    await expect(startBaseSend(1, { chosen: false, messages: [block, block] })).rejects.toThrow(TypeError);
  });

  test("by each of a party's calls, and the party goes on", async () => {
    const [pair, wide] = [await parties(), await parties({ bits: 1 })];
    const { sender, receiver } = pair;
    for (const [call, name] of [
      [(more) => sender.random(1, more), 'choices'],
      [(more) => sender.correlated(1, more), 'delta'],
      [(more) => sender.send(block, block, 16, more), 'precomputed'],
      [(more) => sender.sendOffsets(block, 16, more), 'precomputed'],
      [(more) => receiver.random(1, more), 'choice'],
      [(more) => receiver.correlated(bit, 1, more), 'choices'],
      [(more) => receiver.receive(bit, 1, 16, more), 'precomputed'],
      [(more) => receiver.receiveOffsets(bit, 1, 16, more), 'signal'],
      [(more) => wide.sender.random(1, more), 'out'],
      [(more) => wide.sender.send([block, block], 16, more), 'out'],
      [(more) => wide.receiver.random(1, more), 'precomputed'],
      [(more) => wide.receiver.receive(bit, 1, 16, more), 'precomputed'],
    ]) {
      await expectRejects(call, name);
    }
    for (const party of [sender, receiver]) {
      await expectRejects((more) => party.multiply(Uint32Array.of(1), more), 'out');
      await expectRejects((more) => party.precompute(1, more), 'signal');
      await expectThrows((more) => party.randomStream(1, more), 'precomputed');
      await expectThrows((more) => party.correlatedStream(1, more), 'precomputed');
    }
    await expectRandomOts(pair, 9);
    await Promise.all([wide.sender.random(1), wide.receiver.random(1)]);
  });

  test('by each adapter, before it takes its transport over', async () => {
    for (const adapter of [webSocketChannel, messagePortChannel, streamChannel, multiplex]) {
      await expectThrows((more) => adapter(undefined, more), 'connection');
    }
    await expectThrows((more) => rtcChannel(undefined, more), 'maxBytes');
    const stream = new PassThrough();
    await expectThrows((more) => streamChannel(stream, more), 'connection');
    expect(stream.listenerCount('data')).toBe(0);
  });

  test("by the paper's protocols, in a shape or in `out`", async () => {
    const core = await loadCore();
    const [helix, priority, one] = [core.helix({ n: 2 }), core.priority({ n: 2, t: 1 }), Uint32Array.of(0)];
    await expectThrows((more) => core.helix({ n: 2, ...more }), 't');
    await expectThrows((more) => core.priority({ n: 2, t: 1, ...more }), 'lenght');
    await expectThrows((more) => core.tbcs(block, one, { n: 1, ...more }), 'out');
    await expectThrows((more) => helix.setup(one, more), 'pad');
    await expectThrows((more) => helix.query(one, more), 'positions');
    await expectThrows((more) => priority.setup(one, more), 'keep');
    await expectThrows((more) => priority.query(one, more), 'helperShares');
  });

  test("by RFC 9497's calls", async () => {
    const voprf = await loadVoprf({ mode: 'poprf' });
    const { secretKey, publicKey } = voprf.generateKeyPair();
    await expectThrows((more) => voprf.blind([bit], { publicKey, ...more }), 'Info');
    await expectThrows((more) => voprf.blindEvaluate(secretKey, publicKey, more), 'publicKey');
    await expectThrows((more) => voprf.evaluate(secretKey, [bit], more), 'Info');
  });

  test("by the OPRF's roles, which go on", async () => {
    const world = await roles();
    const client = await world.connect();
    const [end, far] = channelPair();
    far.close();
    await expectRejects((more) => world.sender.serve(end, more), 'authorise');
    await expectThrows((more) => world.sender.rotate({ ...key, ...more }), 'helperless');
    await expectRejects((more) => client.evaluate('word', more), 'timeoutMs');
    await expectRejects((more) => client.evaluateMany(['word'], more), 'out');
    expect(await client.evaluate('word')).toEqual(world.value('word'));
    await expect(prf.createOprfSender({ ...key, trustedClients: true, helperKnowsKey: true })).rejects.toThrow(
      'helperKnowsKey needs a helper',
    );
  });

  test('by a batch of the shared PRF, which is not spent', async () => {
    const [party, deals, ends] = [await prf.sharedDarkMatter(key), await prf.dealShares(1), channelPair()];
    const [batches, input] = [deals.map(party.prepare), new Uint8Array(48)];
    await expectRejects((more) => batches[0].weak(ends[0], input, more), 'context');
    expect(await Promise.all(batches.map((batch, i) => batch.weak(ends[i], input)))).toHaveLength(2);
  });
});

test('every AES call fills its `out`, unless that overlaps the key', async () => {
  const aes = await primitives.loadAes();
  const blocks = new Uint8Array(32).fill(7);
  for (const call of [
    (hashKey, out) => aes.mmo(hashKey, blocks, out),
    (hashKey, out) => aes.mmoSigma(hashKey, blocks, out),
    (hashKey, out) => aes.tmmo(hashKey, blocks, 5, out),
    (hashKey, out) => aes.aesCtr(hashKey, block, blocks, out),
    (hashKey, out) => aes.ggmTree(hashKey, block, 1, out),
  ]) {
    const out = new Uint8Array(32);
    expect(call(block, out)).toBe(out);
    expect(out).toEqual(call(block));
    expect(() => call(out.subarray(16), out)).toThrow('out must share no bytes with key');
  }
});

test('1-of-N parties run on the back end that they are given, and say which', async () => {
  const { sender, receiver } = await parties({ bits: 2, backend: 'portable' }, { sender: { backend: 'wasm-simd' } });
  expect([sender.backend, receiver.backend]).toEqual(['wasm-simd', 'portable']);
});

test.each([
  ['base', (end) => OtSender.setup(end, { protocol: ML_KEM })],
  ['base', (end) => OtReceiver.setup(end, { protocol: ML_KEM, base: 'masny-rindal' })],
  ['base', (end) => OneOfNSender.setup(end, { bits: 2, protocol: ML_KEM })],
  ['base', (end) => OneOfNReceiver.setup(end, { bits: 2, protocol: ML_KEM })],
  ['protocol', (end) => baseSend(end, 1, { base: ML_KEM })],
  ['protocol', (end) => baseReceive(end, Uint8Array.of(1), 1, { base: ML_KEM })],
  ['protocol', () => startBaseSend(1, { base: ML_KEM })],
])('a base OT under the wrong name is a TypeError that names %s (%#)', async (right, start) => {
  const { ends, log } = tappedPair();
  await expect(start(ends[0])).rejects.toMatchObject({
    name: 'TypeError',
    message: expect.stringContaining(`{ ${right}: '${ML_KEM}' }`),
  });
  expect(log).toEqual([]);
});

test('choices that would be ignored are a TypeError that names the right form, and lose nothing', async () => {
  const [pair, wide] = [await parties(), await parties({ bits: 2 })];
  for (const { receiver } of [pair, wide]) {
    for (const choices of [Uint8Array.of(1), Buffer.of(1), [1]]) {
      await expect(receiver.random(1, choices)).rejects.toThrow(
        new TypeError('the choices go inside the options: call random(count, { choices })'),
      );
    }
  }
  const choices = Uint8Array.of(1);
  for (const options of [{ choices }, choices, [1]]) {
    expect(() => pair.receiver.randomStream(1, options)).toThrow('random(count, { choices })');
    expect(() => pair.receiver.correlatedStream(1, options)).toThrow('correlated(choices, count)');
  }
  await expectRandomOts(pair, 9);
});

test('a refusal does not repeat the value, and an option that is undefined counts as left out', async () => {
  await expect(startBaseSend(1, { nonsense: undefined, contxt: 'a secret' })).rejects.toThrow(
    new TypeError('startBaseSend has no option "contxt". The nearest is "context".'),
  );
  expect(() => checkOptions('f', { out: 1 }, '')).toThrow('f has no option "out". It takes none.');
});

test.each([
  ['timeout', 'timeoutMs'],
  ['secuirty', 'security'],
  ['K', 'k'],
  ['abortSignal', 'signal'],
  ['backEnd', 'backend'],
  ['id', 'ids'],
  ['authorise', 'authorize'],
  ['senderkey', 'senderKey'],
])('the nearest name to %s is %s', (name, nearest) => {
  const known = 'k base security backend ids signal startTimeoutMs timeoutMs sender helperKey senderKey authorize';
  expect(() => checkOptions('f', { [name]: 1 }, known)).toThrow(`The nearest is "${nearest}"`);
});

test.each([null, 'out', [1], new Uint8Array(2 ** 24), new Map()])('options must be a plain object (%#)', (options) => {
  expect(() => checkOptions('f', options, 'out')).toThrow('the options of f must be an object');
});

test.each([{ bits: 3 }, { bits: 20, variant: 'ext-Su+' }])(
  'a 1-of-N result with %o takes a list of OTs',
  async (options) => {
    const { sender, receiver } = await parties(options);
    const [count, width] = [2 ** 14 + 9, Math.ceil(options.bits / 8)];
    await Promise.all([sender.random(1), receiver.random(1)]);
    const [offered, { choices, messages }] = await Promise.all([sender.random(count), receiver.random(count)]);
    const gather = (array, length, ots) =>
      Buffer.concat(Array.from(ots, (i) => array.subarray(i * length, (i + 1) * length)));
    for (const ots of [
      [],
      [count - 1, 0, 5, 5, 3],
      Uint32Array.from({ length: count + 2 }, (_, i) => (7 * i) % count),
    ]) {
      expectSame(offered.at(gather(choices, width, ots), ots), gather(messages, 16, ots));
    }
    for (const ots of [[count], [-1], [0.5], [0, 0], []])
      expect(() => offered.at(new Uint8Array(width), ots)).toThrow(RangeError);
    expect(() => offered.at(new Uint8Array(width), '0')).toThrow(TypeError);
  },
);
