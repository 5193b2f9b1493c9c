// A published table that changes ten times a second, behind nginx, while its servers are killed in turn.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { connect, OtError, text } from '../../dist/index.js';
import { Publisher } from '../../dist/server.js';
import { workspace } from '../cli/support.js';
import { NGINX, startNginx, trust } from '../support/nginx.js';
import { freePorts } from '../support/ports.js';
import { range } from '../support/range.js';
import { lacks } from '../support/requires.js';

const [RECEIVERS, UPDATES, UPDATE_MS, KEYS] = [64, 600, 100, 3000];
const place = workspace();

// Every update sets both ends of the table to its own number, and one key in between.
const middleAt = (update) => `key ${(update * 37) % KEYS}`;
const recordAt = (key, update) => `${key} at ${update}`;

test.skipIf(lacks(NGINX, 'nginx and openssl'))(
  'no record is wrong, mixed or older than one already seen',
  { timeout: 300_000 },
  async () => {
    const { cert, key } = place.certificate();
    trust(cert);
    const table = new Map(
      [...range(KEYS, (i) => `key ${i}`), 'first', 'last'].map((name) => [name, recordAt(name, 0)]),
    );
    const publisher = await Publisher.open({
      name: 'live',
      folder: place.path('public'),
      state: place.path('private'),
    });
    await publisher.publish(table);

    const follow = [
      '--follow',
      'public',
      '--publisher-key',
      publisher.publisherKey,
      '--poll',
      '200ms',
      '--log-level',
      'warn',
    ];
    const start = (role, port = 0) =>
      place.serve([
        role,
        ...follow,
        '--trust-proxy',
        '--port',
        port,
        ...(role === 'sender' ? ['--open', '--table-key', publisher.tableKeyFile] : []),
      ]);
    const servers = await Promise.all(['sender', 'sender', 'helper', 'helper'].map((role) => start(role)));
    const ports = await freePorts(2);
    // Replicas need no hashing of routes, so the helpers take links in turn.
    await startNginx(place, { servers, ports, cert, key, edit: (conf) => conf.replace(/^ *hash .*$/m, '') });
    const urls = { sender: `wss://127.0.0.1:${ports[0]}/live`, helper: `wss://127.0.0.1:${ports[1]}`, decode: text };
    const receivers = await Promise.all(range(RECEIVERS, () => connect(urls)));

    const shapes = new Set();
    const failures = [];
    let [published, lookups] = [0, 0];
    async function read(receiver, number) {
      for (let [seen, turn] = [0, number]; seen < UPDATES; turn += RECEIVERS) {
        const wanted = middleAt(turn % (published + 1));
        const records = await receiver.lookupMany(['first', wanted, 'absent', 'last']).catch((error) => error);
        if (records instanceof OtError) failures.push(records);
        else {
          const version = Number(records[0].split(' at ')[1]);
          const lastSet = range(version + 1, (update) => update).findLast((update) => middleAt(update) === wanted) ?? 0;
          expect(records).toEqual([
            recordAt('first', version),
            recordAt(wanted, lastSet),
            undefined,
            recordAt('last', version),
          ]);
          expect(version).toBeGreaterThanOrEqual(seen);
          shapes.add(receiver.info.rowBytes);
          [seen, lookups] = [version, lookups + 1];
        }
        await sleep(500); // A receiver's own pace, which leaves the two cores room for the servers.
      }
      await receiver.close();
    }

    async function restart(at) {
      const { role, url, child, ended } = servers[at];
      child.kill('SIGKILL');
      await ended;
      servers[at] = await start(role, new URL(url).port);
    }

    async function publish() {
      const restarts = [];
      for (let [update, began] = [1, performance.now()]; update <= UPDATES; update++) {
        const set = ['first', middleAt(update), 'last'].map((name) => [name, recordAt(name, update)]);
        if (update === 200) set.push(['large', 'x'.repeat(5000)]); // It outgrows the buckets.
        for (const [name, record] of set) table.set(name, record);
        await (update === 400
          ? publisher.publish(table, { newKey: true })
          : publisher.update({ set }, { force: update === 200 }));
        published = update;
        if (update % 120 === 70 && update < 480) restarts.push(restart(restarts.length));
        await sleep(began + update * UPDATE_MS - performance.now());
      }
      await Promise.all([...restarts, publisher.close()]);
      return restarts.length;
    }

    const [restarted] = await Promise.all([publish(), ...receivers.map(read)]);
    expect([restarted, shapes.size]).toEqual([4, 2]);
    expect(failures.filter(({ retryable }) => !retryable)).toEqual([]);
    expect(failures.length).toBeLessThan(lookups / 10);
    console.log(
      `${lookups} calls were right, and ${failures.length} failed: ${[...new Set(failures.map(({ code }) => code))]}`,
    );
  },
);
