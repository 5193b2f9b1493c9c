// Work that is moving must not time out, and a server that has stopped must be named within one timeout.
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { messageProxy } from '../support/proxies.js';
import { range } from '../support/range.js';
import { deckMessages, rawLink } from '../support/raw-client.js';
import { failure, metric, rowTable, servers } from '../support/servers.js';
import { tcpProxy } from '../support/tcp-proxy.js';

const timeoutMs = 1200;
const IMPATIENT = { sender: { timeoutMs, maxDecksPerIdentity: 64 }, helper: { timeoutMs } };
const { table, row } = await rowTable(100);

describe('work that is moving', () => {
  test('survives 24 decks at once on a link that they share, each far slower than the timeout', async () => {
    const large = await rowTable(2 ** 15 + 1);
    const { open } = await servers(large.table, { ...IMPATIENT, between: (url) => tcpProxy(url, { up: 7e6 }) });
    const receivers = await Promise.all(range(6, () => open({ timeoutMs })));
    const records = await Promise.all(range(24, (i) => receivers[i % 6].get(i)));
    expect(records).toEqual(range(24, large.row));
  });

  test('survives a wait for its turn at the sender that is longer than the timeout', async () => {
    const large = await rowTable(2 ** 14);
    const options = { ...IMPATIENT, sender: { timeoutMs, maxDecks: 1 }, between: (url) => tcpProxy(url, { up: 3e5 }) };
    const receiver = await (await servers(large.table, options)).open({ timeoutMs });
    expect(await Promise.all([receiver.get(1), receiver.get(2)])).toEqual([1, 2].map(large.row));
  });

  test('survives an upload of which one message takes longer than the timeout, and one chunk three times that', async () => {
    const small = await rowTable(4000);
    const { sender, open } = await servers(small.table, IMPATIENT);
    const slow = await tcpProxy(sender.url, { up: 30_000 });
    expect(await (await open({ sender: slow.url, security: 'unconditional', timeoutMs })).get(7)).toEqual(small.row(7));
  });

  test('survives a reader that takes longer than the timeout to give credit', async () => {
    const wide = await rowTable(40, 60_000);
    const { helper, open } = await servers(wide.table, IMPATIENT);
    const slow = await tcpProxy(helper.url, { down: 600_000 });
    const records = await (await open({ helper: slow.url, timeoutMs })).getMany(range(36, (i) => i));
    expect(records.map((record, i) => Buffer.compare(record, wide.row(i)))).toEqual(range(36, () => 0));
  });

  test('keeps a link whose pong is stuck behind an upload, and loses one that sends nothing', async () => {
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
    onTestFinished(() => vi.useRealTimers());
    const { sender } = await servers(table);
    const [busy, quiet] = await Promise.all(range(2, () => rawLink(sender.url, 'sender', { autoPong: false })));
    for (let i = 0; i < 3; i++) {
      vi.advanceTimersByTime(25_000);
      busy.send(i + 1, { ...deckMessages(table.layout).request, allowance: 0 });
      expect(await busy.next()).toMatchObject({ code: 'ALLOWANCE' });
    }
    await quiet.closed;
  });
});

describe('a kept-alive connection that closes as it is reused', () => {
  const closesAt = (method, afterPassing) => {
    let done = false;
    return (chunk, connection) => {
      connection.requests = (connection.requests ?? 0) + Number(/^(POST|PUT) /.test(chunk));
      if (done || connection.requests < 2 || !`${chunk}`.startsWith(method)) return true;
      done = true;
      if (afterPassing)
        connection.far.write(chunk.subarray(0, chunk.indexOf('\r\n\r\n') + 5), () => connection.far.end());
      else connection.cut();
      return false;
    };
  };

  test.each(['POST', 'PUT'].flatMap((method) => ['computational', 'unconditional'].map((mode) => [method, mode])))(
    'costs nothing at the %s, in %s mode',
    async (method, security) => {
      const between = (url) => tcpProxy(url, { onData: closesAt(method) });
      const { proxy, open } = await servers(table, { between });
      const receiver = await open({ security });
      expect([await receiver.get(1), await receiver.get(2)]).toEqual([row(1), row(2)]);
      expect(proxy.connections[0].near.destroyed).toBe(true);
    },
  );

  test('fails a deck that the helper had begun to take', async () => {
    const { open, helper } = await servers(table, {
      between: (url) => tcpProxy(url, { onData: closesAt('PUT', true) }),
    });
    expect(await failure((await open()).get(1))).toMatchObject({ code: 'CLOSED', retryable: true });
    expect(await helper.metrics()).not.toContain('outcome="dealt"');
  });
});

describe('a helper that has stopped', () => {
  /** Stops the helper for both the sender and the receiver: at once, or when the sender is asked. */
  async function stopping(when, stop) {
    let toHelper;
    const stopBoth = () => [toHelper, running.proxy].map(stop);
    function authorize() {
      if (when === 'after its ticket') stopBoth();
      return 'anyone';
    }
    const running = await servers(table, { sender: { authorize }, between: tcpProxy });
    toHelper = await tcpProxy(running.helper.url);
    const receiver = await running.open({ helper: toHelper.url, timeoutMs });
    if (when === 'before the call') stopBoth();
    return { receiver, toHelper, running };
  }

  test.each(['before the call', 'after its ticket'])('%s is named by every queued call at one moment', async (when) => {
    const { receiver, toHelper } = await stopping(when, (proxy) => proxy.pause());
    const errors = await Promise.all(range(12, (i) => failure(receiver.get(i))));
    for (const error of errors) expect(error).toMatchObject({ code: 'TIMEOUT', party: 'helper', retryable: true });
    // One silence failed them all: none went on to wait out a timeout of its own.
    expect(new Set(errors).size).toBe(1);
    expect(toHelper.connections).toHaveLength(when === 'before the call' ? 2 : 1);
  });

  test('fails a call without a timeout if its link closes, though the sender still waits for it', async () => {
    let cut = false;
    const { receiver, running } = await stopping('after its ticket', (proxy) => {
      if (cut) proxy.pause();
      else proxy.close();
      cut = true;
    });
    expect(await failure(receiver.get(1))).toMatchObject({ code: 'CLOSED', party: 'helper' });
    expect(await metric(running.sender, 'live_decks')).toBe(1);
  });

  test('does not keep a deck alive at a sender that has closed', async () => {
    const { sender, proxy, open } = await servers(table, { between: tcpProxy });
    const receiver = await open();
    await receiver.get(1);
    proxy.pause();
    const call = failure(receiver.get(1));
    await expect.poll(() => metric(sender, 'live_decks')).toBe(1);
    await sender.close();
    await call;
    await expect.poll(() => metric(sender, 'live_decks')).toBe(0);
  });

  test('is not blamed for a sender that has stopped', async () => {
    const { sender, open } = await servers(table);
    const toSender = await tcpProxy(sender.url);
    const receiver = await open({ sender: toSender.url, timeoutMs });
    toSender.pause();
    expect(await failure(receiver.get(1))).toMatchObject({ code: 'TIMEOUT', party: 'sender' });
  });

  test('cannot, by an error, cut short what the sender is being sent', async () => {
    const large = await rowTable(2 ** 17);
    const { sender, helper, open } = await servers(large.table);
    const toSender = await messageProxy(sender.url);
    const error = { type: 'error', code: 'BUSY', party: 'helper', text: '' };
    const toHelper = await messageProxy(helper.url, (message) =>
      message.type === 'held' ? [message, error] : undefined,
    );
    const late = await messageProxy(toHelper.url, async ({ type }) => {
      if (type === 'error') await expect.poll(() => toSender.sent().length).toBeGreaterThan(1);
    });
    const receiver = await open({ sender: toSender.url, helper: late.url, security: 'unconditional' });
    expect(await failure(receiver.get(1))).toMatchObject({ code: 'BUSY' });
    await expect.poll(() => toSender.received().at(-1).type).toBe('dealt');
    expect(toSender.closes).toEqual([]);
  });
});

describe('after links die without closing', () => {
  async function asleep(options) {
    const { sender, helper, open } = await servers(table);
    const proxies = [await tcpProxy(sender.url), await tcpProxy(helper.url)];
    const receiver = await open({ sender: proxies[0].url, helper: proxies[1].url, ...options });
    return { receiver, lose: () => proxies.map((proxy) => proxy.lose()) };
  }

  test('the first call works, at once if the clock shows a sleep', async () => {
    const { receiver, lose } = await asleep({ timeoutMs: 2 ** 30 });
    lose();
    const woken = Date.now() + 3_600_000;
    const clock = vi.spyOn(Date, 'now').mockReturnValue(woken);
    onTestFinished(() => clock.mockRestore());
    expect(await receiver.get(1)).toEqual(row(1));
  });

  test('the first call works with new randomness, if nothing shows it', async () => {
    const tickets = [];
    const onMessage = (_party, _direction, frame) => frame[0] === 4 && tickets.push(`${frame.subarray(5, 37)}`);
    const { receiver, lose } = await asleep({ timeoutMs: 2000, onMessage });
    lose();
    expect(await receiver.get(1)).toEqual(row(1));
    expect([tickets.length, new Set(tickets).size]).toEqual([2, 2]);
  });

  test('a session times out once, and is then closed', async () => {
    const { receiver, lose } = await asleep({ timeoutMs });
    const session = await receiver.session();
    lose();
    expect(await failure(session.get(1))).toMatchObject({ code: 'TIMEOUT', party: 'helper' });
    expect(await failure(session.get(1))).toMatchObject({ code: 'CLOSED', retryable: false });
    expect(session.remaining).toBe(0);
  });

  test('a link that is idle but alive is kept', async () => {
    const { sender, open } = await servers(table);
    const proxy = await messageProxy(sender.url);
    const receiver = await open({ sender: proxy.url, timeoutMs: 3000 });
    await expect.poll(() => proxy.received().filter(({ type }) => type === 'alive').length).toBe(2);
    expect([await receiver.get(1), proxy.urls.length]).toEqual([row(1), 1]);
  });
});
