// docs/operate/nginx.conf, with only its addresses and paths changed, in front of two senders and two helpers.
import { readFileSync } from 'node:fs';
import { connect } from 'helix-ot';
import { beforeAll, describe, expect, test } from 'vitest';
import { workspace } from '../cli/support.js';
import { NGINX, startNginx, trust } from '../support/nginx.js';
import { freePorts } from '../support/ports.js';
import { lacks } from '../support/requires.js';
import { closing, metric, rowTable, SECRET } from '../support/servers.js';

const place = workspace();
const { path, serve, certificate } = place;
const token = 'a-token-for-the-sender-alone';
const behindProxy = ['--trust-proxy', '--metrics-port', 0];

describe.skipIf(lacks(NGINX, 'nginx and openssl'))('behind nginx', () => {
  let [urls, senders, helpers, row, proxy] = [];
  const startHelper = (port = 0) => serve(['helper', ...behindProxy, '--path', '/ot', '--port', port]);
  const open = async () => closing(await connect({ ...urls, token }));
  const connections = ({ metricsUrl }) =>
    metric({ metrics: async () => (await fetch(metricsUrl)).text() }, 'connections');

  /** For each server, a receiver whose link nginx gave to it, and a session. */
  async function oneOnEach(servers) {
    const found = new Map();
    while (found.size < servers.length) {
      const before = await Promise.all(servers.map(connections));
      const receiver = await open();
      const after = await Promise.all(servers.map(connections));
      const server = servers.find((_, i) => after[i] > before[i]);
      if (server) found.set(server, { receiver, session: await receiver.session() });
    }
    return servers.map((server) => found.get(server));
  }

  async function newLookupsWork() {
    for (let i = 0; i < 6; i++) expect(await (await open()).get(i)).toEqual(row(i));
  }

  beforeAll(async () => {
    const { cert, key } = certificate();
    trust(cert);

    // A deck is larger than nginx lets a body be by default.
    const rows = await rowTable(2 ** 15, 48);
    row = rows.row;
    await rows.table.save(path('main.table'));
    const ports = await freePorts(2);
    urls = { sender: `wss://127.0.0.1:${ports[0]}/main`, helper: `wss://127.0.0.1:${ports[1]}/ot` };
    const startSender = () =>
      serve(['sender', 'main.table', ...behindProxy, '--open', '--helper', urls.helper, '--helper-ca', cert]);
    const all = await Promise.all([startSender(), startSender(), startHelper(), startHelper()]);
    [senders, helpers] = [all.slice(0, 2), all.slice(2)];

    proxy = await startNginx(place, { servers: all, ports, cert, key });
  });

  test('lookups and sessions work in both modes, with no deck buffered and nothing secret logged', async () => {
    for (const { receiver, session } of await oneOnEach(helpers)) {
      expect(await session.getMany([5, 32_767])).toEqual([row(5), row(32_767)]);
      expect(await receiver.get(77)).toEqual(row(77));
    }
    const paper = closing(await connect({ ...urls, security: 'unconditional' }));
    expect(await paper.getMany([9, 3])).toEqual([row(9), row(3)]);

    expect(proxy.stderr).not.toMatch(/buffered|\[(warn|error|crit|emerg)\]/);
    const log = ['sender', 'helper'].map((role) => readFileSync(path(`helix-ot-${role}.log`), 'utf8')).join('');
    expect(log).toMatch(/PUT \/ot\/-\/deck route=[\da-f]{32} 204/);
    for (const line of log.trim().split('\n')) {
      expect(line).toMatch(
        /^\S+ 127\.0\.0\.1 [A-Z]+ (\/ot\/?|\/main|\/ot\/-\/deck) route=(-|[\da-f]{32}) \d+ [\d.:]+$/,
      );
    }
    for (const hidden of [token, SECRET]) expect(log).not.toContain(hidden);
  });

  test("a killed sender's call fails, its sessions live on, and new calls succeed", async () => {
    const [{ receiver, session }] = await oneOnEach(senders);
    senders[0].child.kill('SIGSTOP');
    const call = receiver.get(1);
    await session.get(2);
    senders[0].child.kill('SIGKILL');
    await expect(call).rejects.toMatchObject({ code: 'CLOSED', party: 'sender' });
    expect(await session.get(3)).toEqual(row(3));
    expect(await receiver.get(1)).toEqual(row(1));
    await newLookupsWork();
  });

  test("a killed helper's sessions fail, the other's live on, and receivers follow it when it returns", async () => {
    const [lost, kept] = await oneOnEach(helpers);
    helpers[0].child.kill('SIGSTOP');
    const call = lost.session.get(1);
    helpers[0].child.kill('SIGKILL');
    await expect(call).rejects.toMatchObject({ code: 'CLOSED', party: 'helper' });
    expect(await kept.session.get(2)).toEqual(row(2));
    expect(await lost.receiver.get(3)).toEqual(row(3));
    await newLookupsWork();

    // Its decks now go to the helper that has returned, while its link is still to the other.
    const returned = await startHelper(new URL(helpers[0].url).port);
    await expect(lost.receiver.get(4)).rejects.toMatchObject({ code: 'NOT_FOUND' });
    expect(await lost.receiver.get(4)).toEqual(row(4));
    expect(await connections(returned)).toBe(1);
  });
});
