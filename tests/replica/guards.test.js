// What a server that cheats, a modified client and a lost link can and cannot do to a replica's lookups.
import { randomBytes } from 'node:crypto';
import { OtError, text } from 'helix-ot';
import { createPolicy, Replica } from 'helix-ot/server';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { LOOKUP_MESSAGES } from '../../src-ts/lookup/wire.js';
import { shareBytes } from '../../src-ts/replica/format/shape.js';
import { loadVoprfServer } from '../../src-ts/voprf/server.js';
import { hex } from '../support/bytes.js';
import { messageProxy, socketProxy } from '../support/proxies.js';
import { range } from '../support/range.js';
import { rawLink } from '../support/raw-client.js';
import { closing, failure, replicaServers, SECRET } from '../support/servers.js';

const entries = (mark) => range(2000, (i) => [`key ${i}`, `${mark} ${i}`]);
const replica = await Replica.fromEntries(entries('record'));
const UNLOCKED_BYTES = 32 + 64 + 76;
const isAnswer = ({ type, bytes }, { up }) => !up && type === 'data' && bytes.length > UNLOCKED_BYTES;
/** These come with time, so a test that counts messages leaves them out. */
const isHeartbeat = (frame) => frame[0] === LOOKUP_MESSAGES.alive[0];

/** A receiver with a proxy on each link. `edits` has the proxies' hooks by party. */
async function watched(running, edits = {}, options = {}) {
  const sender = await messageProxy(running.sender.url, edits.sender);
  const helper = await messageProxy(running.helper.url, edits.helper);
  return {
    sender,
    helper,
    receiver: await running.open({ sender: sender.url, helper: helper.url, decode: text, ...options }),
  };
}

describe('a server that cheats', () => {
  test.each(['sender', 'helper'])(
    'a %s that changes a byte of its answer fails a hit and a miss alike',
    async (party) => {
      let at = 0;
      const flip = (message, context) => {
        if (isAnswer(message, context)) message.bytes[Math.floor(at * (message.bytes.length - 1))] ^= 1;
      };
      const { receiver } = await watched(await replicaServers(replica), { [party]: flip });
      for (at of [0, 0.2, 0.49, 0.7, 1]) {
        for (const key of ['key 1', 'absent']) {
          expect(await failure(receiver.lookup(key))).toMatchObject({ code: 'INTEGRITY', retryable: false });
        }
      }
    },
  );

  test('a server that answers from another version is caught', async () => {
    const running = await replicaServers(replica);
    const old = Buffer.from((await running.open()).info.version, 'hex');
    running.sender.replace('main', await Replica.fromEntries(entries('RECORD')));
    const stale = (message) => void (message.type === 'fetch' && Object.assign(message, { version: old }));
    const { receiver } = await watched(running, { helper: stale });
    await expect.poll(() => receiver.info.version).not.toBe(hex(old));
    for (const key of ['key 1', 'absent'])
      expect(await failure(receiver.lookup(key))).toMatchObject({ code: 'INTEGRITY' });
  });

  test('a sender that evaluates under another key is caught by the proof, and nothing is fetched', async () => {
    const otherKey = (await loadVoprfServer()).generateKey();
    let blinded;
    async function swap(message, { up }) {
      if (message.type === 'unlock') blinded = message.bytes.slice();
      if (up || message.type !== 'data') return;
      const { evaluated, proof } = await otherKey.blindEvaluate(blinded);
      message.bytes.set([...evaluated, ...proof]);
    }
    const { receiver, helper } = await watched(await replicaServers(replica), { sender: swap });
    expect(await failure(receiver.lookup('key 1'))).toMatchObject({ code: 'INTEGRITY', party: 'sender' });
    expect(helper.sent().map(({ type }) => type)).toEqual(['hello', 'watch']);
  });

  test('forged metadata is refused', async () => {
    const running = await replicaServers(await Replica.fromRecords(['a'], { metadata: { price: 5 } }));
    const forge = ({ type, bytes }) => void (type === 'replica' && bytes[bytes.length - 2]++);
    expect(await failure(watched(running, { sender: forge }))).toMatchObject({ code: 'INTEGRITY' });
  });
});

test.each(['computational', 'unconditional'])(
  'in %s mode each server sees a hit, a miss and a repeat alike',
  async (security) => {
    const { receiver, ...proxies } = await watched(await replicaServers(replica), {}, { security });
    const [views, payloads] = [[], []];
    for (const keys of [['key 1', 'key 2'], ['a long key that is absent', 'key 2'], ['key 1', 'key 1'], ['key 1']]) {
      for (const { frames } of Object.values(proxies)) frames.length = 0;
      await receiver.lookupMany(keys, { padTo: 2 });
      views.push(
        Object.values(proxies).map(({ frames }) => frames.map(({ up, frame }) => [up, frame[0], frame.length])),
      );
      payloads.push(...proxies.sender.sent().map(({ bytes }) => hex(bytes)));
    }
    expect(views[0].map(({ length }) => length)).toEqual([4, 2]);
    for (const view of views) expect(view).toEqual(views[0]);
    expect(new Set(payloads).size).toBe(8);
  },
);

describe('a pass', () => {
  async function borrowed(options) {
    const running = await replicaServers(replica, options);
    const { receiver, helper } = await watched(running);
    await receiver.lookup('key 1');
    const link = await rawLink(running.helper.url + helper.urls[0], 'helper');
    let call = 0;
    async function fetch(edits, on = link) {
      on.send(++call, { ...helper.sent().at(-1), ...edits });
      const { type, code } = await on.next();
      return code ?? type;
    }
    const scans = async () => /scan_seconds_count\S* (\d+)/.exec(await running.helper.metrics())[1];
    return { running, fetch, scans, request: helper.sent().at(-1) };
  }

  test('must be valid, and for this route, or the helper scans nothing', async () => {
    const { running, fetch, scans, request } = await borrowed();
    for (const at of [0, 16, 32, 36, 75]) {
      expect(await fetch({ pass: request.pass.map((byte, i) => byte ^ (i === at)) })).toBe('UNAUTHORIZED');
    }
    for (const query of ['', `/?route=${'0'.repeat(32)}`]) {
      expect(await fetch({}, await rawLink(running.helper.url + query, 'helper'))).toBe('UNAUTHORIZED');
    }
    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 361_000);
    onTestFinished(() => clock.mockRestore());
    expect(await fetch()).toBe('UNAUTHORIZED');
    expect(await scans()).toBe('1');
  });

  test('pays for three fetches of each lookup, and no more', async () => {
    const { fetch } = await borrowed();
    const bytes = randomBytes(3 * shareBytes({ buckets: replica.rows / 2 }, 'computational'));
    expect(await fetch({ count: 3, bytes })).toBe('ALLOWANCE');
    expect([await fetch(), await fetch(), await fetch()]).toEqual(['data', 'data', 'ALLOWANCE']);
    expect([await fetch({ count: 0 }), await fetch({ count: 2 ** 32 - 1 })]).toEqual(['LIMIT', 'LIMIT']);
  });
});

test('only a holder of the secret can read a sender’s replicas', async () => {
  const { sender } = await replicaServers(replica);
  for (const path of ['tables.json', 'tables/main/pointer.json']) {
    for (const headers of [{}, { 'helix-follow': `${Date.now()}.${'0'.repeat(64)}` }]) {
      expect((await fetch(`${sender.url.replace('ws', 'http')}/-/replica/${path}`, { headers })).status).toBe(401);
    }
  }
  const warnings = [];
  const logger = { child: () => logger, info() {}, warn: (fields) => warnings.push(fields.code) };
  const { open, helper } = await replicaServers(replica, { helper: { secret: `${SECRET}?`, logger } });
  expect(await failure(open())).toMatchObject({ code: 'UNAUTHORIZED', party: 'helper' });
  await expect.poll(() => warnings).toEqual(['UNAUTHORIZED']);
  expect(await helper.metrics()).toMatch(/refused_updates_total.*UNAUTHORIZED.* 1/);
});

test('when the helper is overloaded, the receiver fetches again on the same pass, with fresh shares', async () => {
  const asked = [];
  const running = await replicaServers(replica, { sender: { authorize: (request) => asked.push(request) && 'a' } });
  let refusals = 5;
  const { receiver, helper, sender } = await watched(running, {
    helper: (message, context) => {
      if (message.type !== 'fetch' || refusals-- <= 0) return undefined;
      context.reply({ type: 'error', code: 'BUSY', party: 'helper', text: '' });
      return [];
    },
  });
  expect(await receiver.lookup('key 1')).toBe('record 1');
  const fetches = [helper, sender].map((proxy) => proxy.sent().filter(({ type }) => type === 'fetch'));
  expect([asked.length, ...fetches.map(({ length }) => length)]).toEqual([1, 6, 2]);
  expect(new Set(fetches.flat().map(({ bytes }) => hex(bytes))).size).toBe(8);
  expect(new Set(fetches.flat().map(({ pass }) => hex(pass))).size).toBe(1);
});

test('when the servers are overloaded by turns until the pass is used up, the call is BUSY', async () => {
  const everyOther = (party, seen) => (message, context) => {
    if (message.type !== 'fetch' || seen++ % 2 > 0) return undefined;
    context.reply({ type: 'error', code: 'BUSY', party, text: '' });
    return [];
  };
  const edits = { sender: everyOther('sender', 1), helper: everyOther('helper', 0) };
  const { receiver } = await watched(await replicaServers(replica), edits);
  const refusal = await failure(receiver.lookup('key 1'));
  expect(refusal).toMatchObject({ code: 'BUSY', retryable: true, message: expect.stringContaining('used up') });
});

test('an overloaded sender says BUSY before it charges, and single lookups still get through', async () => {
  const asked = [];
  const authorize = ({ rows }) => asked.push(rows) && 'a';
  const running = await replicaServers(replica, { sender: { allowance: 65_536, authorize } });
  const { receiver, sender } = await watched(running);
  await receiver.lookup('key 1');
  const link = await rawLink(`${running.sender.url}/`, 'sender');
  const unlock = sender.sent()[1];
  function send(call, count) {
    link.send(call, { ...unlock, count, bytes: new Uint8Array() });
    for (let left = count; left > 0; left -= 2000) {
      link.send(call, { type: 'data', bytes: Buffer.alloc(32 * Math.min(left, 2000), unlock.bytes) });
    }
  }
  send(1, 20_000);
  await expect.poll(() => asked, { interval: 1 }).toEqual([1, 20_000]);
  send(2, 50_000);
  let answer;
  do answer = await link.next();
  while (answer.type === 'credit');
  expect(answer).toMatchObject({ code: 'BUSY' });
  expect(await receiver.lookup('key 2')).toBe('record 2');
  expect(asked).toEqual([1, 20_000, 1]);
});

test.each([
  ['sender', 6],
  ['helper', 7],
])('if the %s restarts at any of its %i messages, the receiver goes on', async (party, messages) => {
  // The second servers stand for the first after a restart: they have the replica, and know of no link and no pass.
  const [first, second] = [await replicaServers(replica), await replicaServers(replica)];
  for (let target = 0; target < messages; target++) {
    let seen = 0;
    const server = { toString: () => (seen > target ? second : first)[party].url };
    const proxy = await socketProxy(server, (frame, { cut }) =>
      !isHeartbeat(frame) && seen++ === target ? (cut() ?? []) : undefined,
    );
    const open = () => first.open({ [party]: proxy.url, decode: text });
    const receiver = await open().catch((error) => {
      expect(error).toMatchObject({ party, retryable: true });
      return open();
    });
    expect([await receiver.lookup('key 7'), seen > target]).toEqual(['record 7', true]);
  }
});

describe('charging', () => {
  async function metered(rows) {
    const { authorize } = closing(await createPolicy({ quota: { rows, seconds: 600 } }));
    return replicaServers(replica, { sender: { authorize } });
  }

  test('a receipt repeats a call for free after a reload, fillers too, and opens no other key', async () => {
    const running = await metered(4);
    const receipt = randomBytes(32);
    const first = await watched(running);
    expect(await first.receiver.lookupMany(['key 1'], { receipt, padTo: 2 })).toEqual(['record 1']);
    const { receiver, sender } = await watched(running);
    expect(await receiver.lookupMany(['key 1'], { receipt, padTo: 2 })).toEqual(['record 1']);
    expect(receiver.quota.remaining).toBe(2);
    await receiver.lookupMany(['key 1', 'key 2'], { receipt });
    expect(receiver.quota.remaining).toBe(0);
    expect(await failure(receiver.lookup('key 3', { receipt }))).toMatchObject({ code: 'ALLOWANCE', retryable: true });
    // The sender sees a whole repeat, and no overlap between calls.
    const points = sender.sent().flatMap(({ type, bytes }) => (type === 'unlock' ? hex(bytes).match(/.{64}/g) : []));
    expect([points.length, new Set(points).size]).toEqual([5, 5]);
  });

  const FAULTS = {
    cut: (_frame, { cut }) => cut() ?? [],
    stalled: () => new Promise(() => {}),
    truncated: (frame) => [frame.subarray(0, -1)],
    corrupted: (frame) => [frame.map((byte, i) => byte ^ (i === frame.length >> 1))],
    repeated: (frame) => [frame, frame],
  };

  test.each(Object.keys(FAULTS))(
    'with each message %s, a purchase is charged at most once, and can be completed',
    async (fault) => {
      const charges = new Map();
      const policy = closing(await createPolicy({ quota: { rows: 1, seconds: 600 } }));
      const authorize = (request, _client, reportQuota) =>
        policy.authorize(request, { address: request.token }, (quota) => {
          charges.set(request.token, 1 - quota.remaining);
          reportQuota(quota);
        });
      const running = await replicaServers(replica, { sender: { authorize, settle: policy.settle } });

      async function buy(party, target) {
        const [token, receipt] = [`${party} ${target}`, randomBytes(32)];
        let seen = 0;
        const proxy = await socketProxy(running[party].url, (frame, context) =>
          !isHeartbeat(frame) && seen++ === target ? FAULTS[fault](frame, context) : undefined,
        );
        const purchase = async (options) =>
          (await running.open({ token, decode: text, ...options })).lookup('key 7', { receipt });
        const outcome = await purchase({ [party]: proxy.url, timeoutMs: 1000 }).catch((error) => error);
        if (!(outcome instanceof OtError)) expect(outcome).toBe('record 7');
        // The quota is one row, so this is refused if the first try was charged under any other id.
        const sameRequest = !(fault === 'corrupted' && party === 'sender' && target === 2);
        if (sameRequest) expect([await purchase(), charges.get(token)]).toEqual(['record 7', 1]);
        return seen > target;
      }
      const reached = await Promise.all(
        ['sender', 'helper'].flatMap((party) => range(7, (target) => buy(party, target))),
      );
      expect(reached).toEqual(range(14, () => true));
    },
  );
});
