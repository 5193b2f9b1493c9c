// Programs written against the release must keep working, whichever parties around them have been upgraded.
import { once } from 'node:events';
import { createServer, connect as dial } from 'node:net';
import * as receiver from 'helix-ot';
import * as ot from 'helix-ot/ot';
import * as prf from 'helix-ot/prf';
import * as server from 'helix-ot/server';
import { pino } from 'pino';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { hex, seeded } from '../support/bytes.js';
import { range } from '../support/range.js';
import { scratch } from '../support/scratch.js';
import { closing, collect, failure, SECRET } from '../support/servers.js';
import { lacksRelease, loadRelease } from './release.js';

const versions = { new: { ...receiver, server, ot, prf } };
const PAIRS = [
  ['old', 'new'],
  ['new', 'old'],
];
const TRIPLES = ['old', 'new']
  .flatMap((a) => ['old', 'new'].flatMap((b) => ['old', 'new'].map((c) => [a, b, c])))
  .filter((triple) => new Set(triple).size > 1);

const { path } = scratch();
// The padded table spans many frames, so that flow control is part of what is tested.
const records = range(3000, (i) => `record ${i} `.repeat(1 + (i % 9)));
const entries = range(200, (i) => [`Key ${i}`, `value ${i}`]);

async function start(senderVersion, helperVersion, { sender: ofSender, helper: ofHelper } = {}) {
  const common = { secret: SECRET, logger: pino({ level: 'silent' }) };
  const { startSender, Table } = versions[senderVersion].server;
  const helper = closing(await versions[helperVersion].server.startHelper({ ...common, ...ofHelper }));
  const tables = ofSender?.tables ?? {
    indexed: await Table.fromRecords(records),
    keyed: await Table.fromEntries(entries, { ignoreCase: true }),
  };
  const sender = closing(await startSender({ ...common, helper: helper.url, tables, ...ofSender }));
  async function open(version, table, options) {
    const { connect, text } = versions[version];
    return closing(await connect({ sender: `${sender.url}/${table}`, helper: helper.url, decode: text, ...options }));
  }
  return { sender, helper, open };
}

/** The ends of a TCP connection, each in the channel of its own version. */
async function linked(first, second) {
  const listener = closing(createServer().listen(0, '127.0.0.1'));
  await once(listener, 'listening');
  const near = dial(listener.address().port, '127.0.0.1');
  const [far] = await once(listener, 'connection');
  onTestFinished(() => [near, far].map((socket) => socket.destroy()));
  return [first.ot.streamChannel(near.setNoDelay()), second.ot.streamChannel(far.setNoDelay())];
}

/** In hex, the message of each transfer that its choice bit names. */
const chosen = (m0, m1, choices, count) => {
  const length = m0.length / count;
  const pick = (i) => ((choices[i >> 3] >> (i & 7)) & 1 ? m1 : m0).subarray(i * length, (i + 1) * length);
  return range(count, (i) => hex(pick(i))).join('');
};

describe.skipIf(lacksRelease())('beside the release', () => {
  beforeAll(async () => {
    versions.old = await loadRelease();
    expect(versions.old.connect).not.toBe(receiver.connect);
  });

  test('every name that it exports is still exported', () => {
    for (const entry of [(all) => all, (all) => all.server, (all) => all.ot, (all) => all.prf]) {
      expect(Object.keys(entry(versions.new))).toEqual(expect.arrayContaining(Object.keys(entry(versions.old))));
    }
  });

  describe.each(TRIPLES)('%s receiver, %s sender, %s helper', (ofReceiver, ofSender, ofHelper) => {
    test.each(['open', 'sealed'])('look up in both modes and in sessions, over %s links', async (links) => {
      const [s, h] = links === 'sealed' ? [await server.generateKey(), await server.generateKey()] : [{}, {}];
      const { open } = await start(ofSender, ofHelper, { sender: { key: s.key }, helper: { key: h.key } });
      const pins = { senderKey: s.fingerprint, helperKey: h.fingerprint };
      const indices = range(250, (i) => (i * 977) % records.length);

      for (const security of ['computational', 'unconditional']) {
        const indexed = await open(ofReceiver, 'indexed', { ...pins, security });
        expect(indexed.info).toMatchObject({ name: 'indexed', kind: 'indexed', count: 3000, allowance: 300 });
        expect(await indexed.get(2999)).toBe(records[2999]);
        expect(await indexed.getMany(indices)).toEqual(indices.map((i) => records[i]));
        const streamed = await collect(indexed.stream([7, 0, 7], { padTo: 10 }));
        expect(streamed).toEqual([7, 0, 7].map((index, rank) => ({ index, rank, record: records[index] })));
        const keyed = await open(ofReceiver, 'keyed', { ...pins, security });
        expect(await keyed.lookupMany(['KEY 5', 'absent'])).toEqual(['value 5', undefined]);
      }

      const session = await (await open(ofReceiver, 'keyed', pins)).session({ lookups: 3 });
      expect(await session.lookup('key 199')).toBe('value 199');
      expect(await session.lookupMany(['absent', 'key 0'])).toEqual([undefined, 'value 0']);
      expect(session.remaining).toBe(0);
    });

    test('carry tokens, refusals and a change of table', async () => {
      const { OtError, Table } = versions[ofSender].server;
      function authorize({ token, rows }) {
        if (rows > 1) throw new OtError('ALLOWANCE', 'one row at a time', undefined, { retryAfterMs: 1000 });
        return token === 'good' ? 'ada' : undefined;
      }
      const { sender, open } = await start(ofSender, ofHelper, { sender: { authorize } });
      expect(await failure(open(ofReceiver, 'absent'))).toMatchObject({ code: 'NOT_FOUND', party: 'sender' });
      const stranger = await open(ofReceiver, 'indexed', { token: 'bad' });
      expect(await failure(stranger.get(1))).toMatchObject({ code: 'UNAUTHORIZED', party: 'sender' });

      const member = await open(ofReceiver, 'indexed', { token: 'good' });
      const refusal = await failure(member.getMany([1, 2]));
      expect([refusal.code, refusal.message]).toEqual(['ALLOWANCE', expect.stringContaining('one row at a time')]);
      expect(await member.get(1)).toBe(records[1]);
      sender.replace('indexed', await Table.fromRecords(['first', 'second']));
      expect(await failure(member.get(1))).toMatchObject({ code: 'TABLE_CHANGED' });
      expect(await member.get(1)).toBe('second');
    });

    test.each([
      ['a helper', {}],
      ['a helper that knows the key', { helperKnowsKey: true }],
      ['no helper', { helperless: true }],
    ])('evaluate the OPRF with %s', async (_, options) => {
      const key = prf.generatePrfKey();
      const { sender, helper } = await start(ofSender, ofHelper, {
        sender: { tables: {}, services: [versions[ofSender].server.oprfSender({ ...key, ...options })] },
        helper: { services: [versions[ofHelper].server.oprfHelper()] },
      });
      const urls = { sender: sender.url, helper: options.helperless ? undefined : helper.url };
      const client = closing(await versions[ofReceiver].prf.connectOprf(urls));
      const words = range(options.helperless ? 3 : 600, (i) => `word ${i}`);
      const expected = await versions.old.prf.darkMatter(key);
      expect(hex(await client.evaluateMany(words))).toBe(hex(expected.evaluateMany(words)));
      expect(hex(await client.evaluate('one more'))).toBe(hex(expected.evaluate('one more')));
    });
  });

  describe.each(PAIRS)('%s OT sender, %s OT receiver', (ofSender, ofReceiver) => {
    const parties = () => [versions[ofSender], versions[ofReceiver]];
    const random = seeded('compat');

    test.each(['masny-rindal', 'masny-rindal-mlkem', 'chou-orlandi', 'naor-pinkas'])('run %s', async (protocol) => {
      const [S, R] = parties();
      const [a, b] = await linked(S, R);
      const choices = random(2);
      for (const messages of [undefined, [random(16 * 5), random(16 * 5)]]) {
        const [{ m0, m1 }, got] = await Promise.all([
          S.ot.baseSend(a, 16, { protocol, messages, length: 5 }),
          R.ot.baseReceive(b, choices, 16, { protocol, chosen: messages !== undefined, length: 5 }),
        ]);
        expect(hex(got)).toBe(chosen(...(messages ?? [m0, m1]), choices, 16));
      }
    });

    test.each([
      {},
      { k: 1, hash: 'shake', base: 'masny-rindal-mlkem' },
      { k: 8, security: 'semi-honest', hash: 'mmo' },
      ...['ext-Su', 'ext-Su+', 'ext-Su pi', 'ext-Uu pi'].map((variant) => ({ variant })),
    ])('extend with %j', async (options) => {
      const [S, R] = parties();
      const [a, b] = await linked(S, R);
      const ends = await Promise.all([S.ot.OtSender.setup(a, options), R.ot.OtReceiver.setup(b, options)]);
      const [s, r] = ends.map(closing);
      const count = 1000;
      const [choices, x0, x1] = [random(count / 8), random(count * 7), random(count * 7)];

      const [{ m0, m1 }, got] = await Promise.all([s.random(count), r.random(count)]);
      expect(hex(got.messages)).toBe(chosen(m0, m1, got.choices, count));
      for (const stocked of [false, true]) {
        if (stocked) await Promise.all([s.precompute(2 * count), r.precompute(2 * count)]);
        const [, received] = await Promise.all([s.send(x0, x1, 7), r.receive(choices, count, 7)]);
        expect(hex(received)).toBe(chosen(x0, x1, choices, count));
        if (options.variant) continue;
        const [base, offset] = await Promise.all([s.sendOffsets(x0, 7), r.receiveOffsets(choices, count, 7)]);
        const shifted = base.map((byte, i) => byte ^ x0[i]);
        expect(hex(offset)).toBe(chosen(base, shifted, choices, count));
      }
      if (options.variant) return;
      const [q, t] = await Promise.all([s.correlated(count), r.correlated(choices, count)]);
      const { delta } = s;
      const shifted = q.map((byte, i) => byte ^ delta[i % 16]);
      expect(hex(t)).toBe(chosen(q, shifted, choices, count));
    });

    test('stream several batches', async () => {
      const [S, R] = parties();
      const [a, b] = await linked(S, R);
      const [s, r] = (await Promise.all([S.ot.OtSender.setup(a), R.ot.OtReceiver.setup(b)])).map(closing);
      const count = 2 * versions.old.ot.OT_CHUNK + 8;
      const [{ m0, m1 }, chunks] = await Promise.all([s.random(count), collect(r.randomStream(count))]);
      const [choices, messages] = ['choices', 'messages'].map((name) => Buffer.concat(chunks.map((c) => c[name])));
      const expected = m0.map((byte, i) => ((choices[i >> 7] >> ((i >> 4) & 7)) & 1 ? m1[i] : byte));
      expect(messages.equals(expected)).toBe(true);
    });

    test.each([3, 16])('run 1-of-N with %i bits', async (bits) => {
      const [S, R] = parties();
      const [a, b] = await linked(S, R);
      const ends = await Promise.all([S.ot.OneOfNSender.setup(a, { bits }), R.ot.OneOfNReceiver.setup(b, { bits })]);
      const [s, r] = ends.map(closing);
      const [offered, got] = await Promise.all([s.random(50), r.random(50)]);
      expect(hex(got.messages)).toBe(hex(offered.at(got.choices)));
    });

    test.each(['two-round', 'four-round'])('evaluate the shared PRF in %s', async (protocol) => {
      const both = parties();
      const channels = await linked(...both);
      const whole = prf.generatePrfKey();
      const inputs = random(4 * 48);
      const split = (bytes, mask = random(bytes.length)) => [mask, bytes.map((byte, i) => byte ^ mask[i])];
      const [keys, shares, deals] = [split(whole.key), split(inputs), await both[0].prf.dealShares(4, { protocol })];
      const ends = await Promise.all(both.map((end, i) => end.prf.sharedDarkMatter({ ...whole, key: keys[i] })));
      const outputs = await Promise.all(ends.map((end, i) => end.prepare(deals[i]).weak(channels[i], shares[i])));
      expect(hex(ends[0].reconstruct(...outputs))).toBe(hex((await versions.old.prf.darkMatter(whole)).weak(inputs)));
    });
  });

  test.each(['old', 'new'])('the tables that it saved are served today, to an %s receiver', async (version) => {
    const { Table } = versions.old.server;
    const saved = {
      rows: await Table.fromRows(Buffer.from('antbeecat'), 3),
      indexed: await Table.fromRecords(records),
      keyed: await Table.fromEntries(entries, { ignoreCase: true }),
    };
    const tables = {};
    for (const [name, table] of Object.entries(saved)) {
      await table.save(path(`${name}.table`));
      tables[name] = await server.Table.fromFile(path(`${name}.table`));
      expect(tables[name].version).toBe(table.version);
    }
    const { open } = await start('new', 'new', { sender: { tables, allowance: 3000 } });
    expect(await (await open(version, 'rows')).getMany([2, 0, 1])).toEqual(['cat', 'ant', 'bee']);
    expect(await (await open(version, 'indexed')).getMany([...records.keys()])).toEqual(records);
    const keys = entries.map(([key]) => key.toUpperCase());
    expect(await (await open(version, 'keyed')).lookupMany(keys)).toEqual(entries.map(([, value]) => value));
  });

  describe('a replica', () => {
    test('is VERSION to a released receiver, also one that was connected to the table that it replaces', async () => {
      const { sender, open } = await start('new', 'new');
      const connected = await open('old', 'keyed');
      sender.replace('keyed', await server.Replica.fromEntries(entries));
      for (const call of [() => connected.lookup('key 1'), () => open('old', 'keyed')]) {
        expect(await failure(call())).toMatchObject({
          code: 'VERSION',
          message: expect.stringContaining('is a replica'),
        });
      }
    });

    test('is VERSION with a released helper', async () => {
      const { open } = await start('new', 'old', {
        sender: { tables: { main: await server.Replica.fromEntries(entries) } },
      });
      expect(await failure(open('new', 'main'))).toMatchObject({ code: 'VERSION', party: 'helper' });
    });
  });
});
