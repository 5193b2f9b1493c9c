import { createHash } from 'node:crypto';
import { OtReceiver, OtSender } from 'helix-ot/ot';
import { channelPair, createOprfClient, createOprfSender, darkMatter, OtError } from 'helix-ot/prf';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { BACKENDS } from '../support/backends.js';
import { hex, seeded } from '../support/bytes.js';
import { reseed } from '../support/fixed-random.js';
import * as m from './model.js';
import { keyFrom, modelOf, nameOf, roles } from './oprf-roles.js';
import { codeOf } from './tamper.js';

vi.mock('../../src-ts/util/random.js', () => import('../support/fixed-random.js'));

const TRANSCRIPTS = {
  'masked-key': 'd3b58879c2d2a7ead86e377f22c5c1d1bb99590926802c8a6285c5d2b8f683a6',
  'known-key': 'b8cec7a67e47cee927b6f8b5eed60da946704201a61c766569384d90a94c18c8',
  helperless: 'e5e5b9d448f41061181824bc79a721c233c64bd0a6efb10ef0e333c5a0ab079c',
};
const words = (count) => Array.from({ length: count }, (_, i) => `word ${i}`);

/** Puts known OTs in the place of the extension, whose own tests pin its messages. */
function idealOts(count) {
  const random = seeded('ideal');
  const [m0, m1, choices] = [16 * count, 16 * count, count / 8].map(random);
  const pairs = [m.split(m0, 16), m.split(m1, 16)];
  const messages = m.join(m.toBits(choices).map((bit, i) => pairs[bit][i]));
  const giving = (outputs) => ({ random: async () => structuredClone(outputs), close() {} });
  vi.spyOn(OtSender, 'setup').mockResolvedValue(giving({ m0, m1 }));
  vi.spyOn(OtReceiver, 'setup').mockResolvedValue(giving({ choices, messages }));
  onTestFinished(() => vi.restoreAllMocks());
  return { pairs, choices };
}

describe.each(Object.keys(TRANSCRIPTS))('%s', (mode) => {
  test.each(BACKENDS)("gives the model's values, in a pinned transcript, on %s", async (backend) => {
    const world = await roles({ mode, backend });
    reseed(mode);
    idealOts(2 * 768);
    const client = await world.connect({ prefetch: 2 });
    expect([client.id, client.params, client.backend]).toEqual([world.key.id, 'DM384', backend]);
    expect(await client.evaluateMany(['', Uint8Array.of(0, 255)])).toEqual(m.join(['', [0, 255]].map(world.value)));
    expect(createHash('sha256').update(m.join(world.log)).digest('hex')).toBe(TRANSCRIPTS[mode]);
  });

  test.each(m.SETS)('batches on both sides of the most tuples in a request, at %s', async (params) => {
    const world = await roles({ mode, params });
    const [client, prf] = [await world.connect({ prefetch: 1 }), await darkMatter(world.key)];
    for (const count of mode === 'helperless' ? [0, 1, 7, 8, 9] : [0, 1, 7, 511, 512, 513]) {
      expect(hex(await client.evaluateMany(words(count)))).toBe(hex(prf.evaluateMany(words(count))));
    }
    expect(Math.max(...world.log.map(({ length }) => length))).toBeLessThanOrEqual(65_536);
  });

  test('a query is one round trip of the published size, and never the same twice', async () => {
    const world = await roles({ mode });
    const client = await world.connect({ prefetch: 2 });
    world.log.length = 0;
    await Promise.all([client.evaluate('a'), client.evaluate('a')]);
    const sizes = [`query ${9 + (mode === 'known-key' ? 48 : 96)}`, `answer ${1 + 65}`];
    expect(world.log.map((bytes) => `${nameOf(bytes)} ${bytes.length}`)).toEqual([...sizes, ...sizes]);
    expect(world.log[0].subarray(9, 57)).not.toEqual(world.log[2].subarray(9, 57));
  });
});

test.each(['masked-key', 'known-key'])("%s: every field is the model's", async (mode) => {
  const world = await roles({ mode });
  const inputs = ['one', 'two'];
  await (await world.connect({ prefetch: 2 })).evaluateMany(inputs);
  const [order, dealt, granted, seed, query, answer] = ['order', 'dealt', 'granted', 'seed', 'query', 'answer'].map(
    (name) => world.sent(name)[0],
  );
  const { xof, toeplitz, compress, hashInput } = modelOf(world.key);
  const [k, R, known] = [world.key.key, order.subarray(11), mode === 'known-key'];
  expect(hex(R) === hex(k)).toBe(known);
  expect(granted.subarray(49)).toEqual(known ? new Uint8Array() : m.xor(k, R));
  for (const [j, input] of inputs.entries()) {
    const number = Uint8Array.of(j, 0, 0, 0, 0, 0, 0, 0);
    const stream = xof(400, '/tupC', seed.subarray(1), number);
    const [r, c] = [stream.slice(0, 48), known ? new Uint8Array(48) : stream.slice(48, 96)];
    const f = m.xor(toeplitz(R, r), c, xof(48, '/tupS', dealt.subarray(33, 65), number));
    const gS = m.subtract(m.toBits(f), m.readTrits(stream.subarray(96), 384));
    expect(m.split(dealt.subarray(65), 77)[j]).toEqual(m.pack(gS));

    const fields = m.split(query.subarray(9), 48);
    expect(fields[j]).toEqual(m.xor(hashInput(input), r));
    expect(fields[2 + j]).toEqual(known ? undefined : m.xor(toeplitz(m.xor(k, R), r), c));
    const opened = m.xor(toeplitz(k, hashInput(input)), f);
    expect(m.split(answer.subarray(1, 97), 48)[j]).toEqual(opened);
    const share = compress(m.toBits(opened).map((bit, i) => (bit + gS[i] * (1 + bit)) % 3));
    expect(m.split(answer.subarray(97), 17)[j]).toEqual(m.pack(share));
  }
});

test("helperless: every field is the model's", async () => {
  const world = await roles({ mode: 'helperless' });
  const { pairs, choices } = idealOts(768);
  await (await world.connect()).evaluate('one');
  const [offer, query, answer] = ['transfer', 'query', 'answer'].map((name) => world.sent(name)[0]);
  const { xof, toeplitz, hashInput } = modelOf(world.key);
  const P = pairs.map((outputs) => outputs.slice(0, 384).map((output) => xof(48, '/padBits', output)));
  const Q = pairs.map((outputs) => outputs.slice(384).map((output) => m.readTrits(xof(32, '/padTrit', output), 1)[0]));
  const [k, [r, q]] = [world.key.key, m.split(choices, 48)];
  const U = P[0].map((pad, j) => m.xor(pad, P[1][j], m.fromBits(m.toBits(k).slice(384 - j, 768 - j))));
  expect(hex(offer.subarray(1, -77))).toBe(hex(m.join(U)));
  const p = m.subtract(m.add(m.readTrits(offer.subarray(-77), 384), Q[1]), m.add(Array(384).fill(1), Q[0]));
  expect(new Set(p)).toEqual(new Set([0, 1]));
  const a = m.xor(q, ...m.toBits(r).map((bit, j) => (bit ? m.xor(P[1][j], U[j]) : P[0][j])));
  expect(query.subarray(9)).toEqual(m.join([m.xor(hashInput('one'), r), a]));
  expect(answer.subarray(1, 49)).toEqual(m.xor(toeplitz(k, hashInput('one')), m.fromBits(p), q));
});

describe('sessions', () => {
  test('rotating the key drops its tuples, and its clients hear of it', async () => {
    const world = await roles();
    const client = await world.connect();
    const next = keyFrom('next', 'DM256');
    expect(() => world.sender.rotate({ ...next, id: world.key.id })).toThrow(/needs a new id/);
    expect(await client.evaluate('a')).toEqual(world.value('a'));
    world.sender.rotate(next);
    expect(await codeOf(client.evaluate('a'))).toBe('TABLE_CHANGED');
    expect(world.sent('answer')).toHaveLength(1);
    expect(await codeOf(world.connect({ expect: { id: world.key.id } }))).toBe('TABLE_CHANGED');
    expect(await codeOf(world.connect({ expect: { params: 'DM384' } }))).toBe('TABLE_CHANGED');
    expect(await (await world.connect()).evaluate('a')).toEqual(modelOf(next).evaluate(next.key, 'a'));
  });

  test.each(['order', 'dealt', 'granted', 'seed', 'query', 'answer'])(
    'a rotation at "%s" mixes no keys',
    async (name) => {
      const world = await roles();
      const client = await world.connect({ prefetch: 1 });
      await client.evaluate('first');
      world.pass = (bytes) => {
        if (nameOf(bytes) === name) queueMicrotask(() => world.sender.rotate(keyFrom('next')));
        return [bytes];
      };
      const outcome = await client.evaluate('a').then(hex, ({ code }) => code);
      expect(outcome).toBe(name === 'answer' ? hex(world.value('a')) : 'TABLE_CHANGED');
    },
  );

  test('an idle session ends, and the client opens another', async () => {
    const world = await roles({ sender: { idleMs: 20 } });
    const client = await world.connect();
    expect(await world.outcomes[0]).toBeUndefined();
    expect(await client.evaluate('a')).toEqual(world.value('a'));
    expect(world.sent('hello')).toHaveLength(2);
  });

  test('authorize sees each request, and can refuse, throw or hang', async () => {
    const authorize = vi.fn(({ token }) => {
      if (token === 'spent') throw new OtError('ALLOWANCE', 'no queries are left');
      if (token === 'faulty') throw new Error('a private detail');
      return token === 'slow' ? new Promise(() => {}) : token === 'good' || 'truthy';
    });
    const world = await roles({ authorize, sender: { timeoutMs: 100 } });
    await (await world.connect({ token: async () => 'good', prefetch: 2 })).evaluateMany(words(5));
    expect(authorize.mock.calls.flat()).toEqual([2, 3].map((count) => ({ token: 'good', count })));
    const codes = await Promise.all([undefined, 'spent', 'slow'].map((token) => codeOf(world.connect({ token }))));
    expect(codes).toEqual(['UNAUTHORIZED', 'ALLOWANCE', 'TIMEOUT']);
    await expect(world.connect({ token: 'faulty' })).rejects.toThrow(/an internal error/);
    expect(world.sent('order')).toHaveLength(2);
  });

  test('a client needs a kind of tuple that the sender offers', async () => {
    const [helped, alone] = [await roles(), await roles({ mode: 'helperless' })];
    await expect(helped.connect({ helper: undefined })).rejects.toThrow(/needs a helper/);
    await expect(alone.connect({ helper: alone.dials.helper })).rejects.toThrow(/has no helper/);
    const either = await roles({ mode: 'known-key', sender: { helperless: true } });
    expect(await (await either.connect({ helper: undefined })).evaluate('a')).toEqual(either.value('a'));
  });

  test('an abort ends its own call, queued or under way, and close ends all', async () => {
    const world = await roles();
    const client = await world.connect();
    const withholdAnswers = (bytes) => (nameOf(bytes) === 'answer' ? [] : [bytes]);
    world.pass = withholdAnswers;
    const stops = [new AbortController(), new AbortController()];
    const calls = stops.map(({ signal }) => client.evaluate('a', { signal }));
    const last = client.evaluate('b');
    await expect.poll(() => world.sent('answer')).toHaveLength(1);
    world.pass = (bytes) => [bytes];
    for (const i of [1, 0]) {
      stops[i].abort(i);
      await expect(calls[i]).rejects.toBe(i);
    }
    expect(await last).toEqual(world.value('b'));

    world.pass = withholdAnswers;
    const pending = [client.evaluate('c'), client.evaluate('d')].map(codeOf);
    await expect.poll(() => world.sent('answer')).toHaveLength(3);
    client.close();
    expect(await Promise.all([...pending, codeOf(client.evaluate('e'))])).toEqual(['CLOSED', 'CLOSED', 'CLOSED']);
    await Promise.all(world.outcomes);
  });

  test('closing at any moment of a call fails it with CLOSED, or comes too late', async () => {
    const world = await roles();
    const right = hex(world.value('a'));
    for (let moment = 0, outcome; outcome !== right; moment++) {
      const client = await world.connect({ prefetch: 1 });
      await client.evaluate('the only tuple');
      const call = client.evaluate('a').then(hex, (error) => error.code ?? error);
      for (let i = 0; i < moment; i++) await undefined;
      client.close();
      outcome = await call;
      expect([right, 'CLOSED']).toContain(outcome);
    }
  });

  test('channels whose close throws fail no call and no server', async () => {
    const world = await roles();
    const brittle = (end) => ({
      ...end,
      close() {
        end.close();
        throw new Error('cannot close');
      },
    });
    const client = await world.connect({
      sender: () => brittle(world.dials.sender()),
      helper: () => brittle(world.dials.helper()),
    });
    expect(await client.evaluate('a')).toEqual(world.value('a'));
    client.close();
    for (const serve of [world.sender.serve, world.helper.serveClient]) {
      const [near, far] = channelPair();
      near.send(Uint8Array.of(0));
      expect(await serve(brittle(far))).toMatchObject({ code: 'BAD_MESSAGE' });
    }
  });

  test('a callback that hangs or a closed server cannot hang a client', async () => {
    const world = await roles({ timeoutMs: 30 });
    const never = () => new Promise(() => {});
    for (const name of ['sender', 'helper', 'token']) {
      expect(await codeOf(world.connect({ [name]: never }))).toMatch(/TIMEOUT/);
    }
    await expect(world.connect({ sender: never, signal: AbortSignal.abort('no') })).rejects.toBe('no');
    world.helper.close();
    await expect(world.connect()).rejects.toMatchObject({ code: 'CLOSED', party: 'helper' });
    world.sender.close();
    await expect(world.connect()).rejects.toMatchObject({ code: 'CLOSED', party: 'sender' });
  });
});

test('bad arguments are named, and cost no tuple', async () => {
  const world = await roles();
  await expect(createOprfClient({ sender: 'ws://a' })).rejects.toThrow(/sender must be a function/);
  await expect(world.connect({ prefetch: 513 })).rejects.toThrow(/prefetch must be/);
  await expect(world.connect({ token: 'x'.repeat(8193) })).rejects.toThrow(/token must be at most/);
  await expect(world.connect({ expect: { id: new Uint8Array(1) } })).rejects.toThrow(/expect.id must be/);
  await expect(createOprfSender({ ...world.key, trustedClients: true, helperless: false })).rejects.toThrow(
    /needs a helper/,
  );
  await expect(createOprfSender({ ...world.key, trustedClients: true, helperKnowsKey: 'no' })).rejects.toThrow(
    /true or false/,
  );
  expect(world.log).toEqual([]);
  const client = await world.connect({ prefetch: 1 });
  await expect(client.evaluateMany(['a', 1])).rejects.toThrow(TypeError);
  expect(await client.evaluate('a')).toEqual(world.value('a'));
  expect(world.sent('request')).toHaveLength(1);
});
