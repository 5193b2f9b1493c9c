// The PostgreSQL example follows a real database, which listens only on a socket in its own folder.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test, vi } from 'vitest';
import { seeded } from '../support/bytes.js';
import { range } from '../support/range.js';
import { findProgram, lacks } from '../support/requires.js';
import { scratch } from '../support/scratch.js';
import { copyExample } from './examples.js';
import { run, start } from './processes.js';

const [KEYS, KILLS] = [60, 12];
const DEBIAN = '/usr/lib/postgresql';
const initdb =
  findProgram('initdb') ??
  (existsSync(DEBIAN) &&
    readdirSync(DEBIAN)
      .map((version) => join(DEBIAN, version, 'bin/initdb'))
      .find(existsSync));

const random = seeded('postgres');
const below = (limit) => Buffer.from(random(4)).readUInt32LE() % limit;
const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 50 });

/** Resolves with the environment that names a new database. */
async function startDatabase() {
  let stop = () => {};
  const { folder, path } = scratch((remove) => onTestFinished(() => Promise.resolve(stop()).then(remove)));
  // PostgreSQL refuses to run as root.
  const idOf = (flag) => Number(execFileSync('id', [flag, 'nobody']));
  const user = process.getuid() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : {};
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const options = { ...user, cwd: folder, stdio: 'ignore' };
  execFileSync(initdb, ['-D', path('data'), '-U', 'test', '--auth=trust', '--no-sync'], options);
  const settings = ['-D', path('data'), '-k', folder, '-p', '5432', '-c', 'listen_addresses=', '-c', 'fsync=off'];
  const server = spawn(join(dirname(initdb), 'postgres'), settings, options);
  const ended = once(server, 'close');
  stop = () => server.kill('SIGQUIT') && ended;
  return { PGHOST: folder, PGPORT: '5432', PGUSER: 'test', PGDATABASE: 'postgres' };
}

test.skipIf(lacks(initdb, 'PostgreSQL'))(
  'a replica comes to equal its table, however often the publisher is killed',
  async () => {
    const [folder, env] = [await copyExample('postgres'), await startDatabase()];
    await run(folder, ['npm', 'install']);
    const { resolve } = createRequire(join(folder, 'follow.js'));
    const [{ default: pg }, { connect, json }, { Replica, startHelper, startSender }] = await Promise.all(
      ['pg', 'helix-ot', 'helix-ot/server'].map((name) => import(pathToFileURL(resolve(name)))),
    );
    function closing(resource, close = () => resource.close()) {
      onTestFinished(close);
      return resource;
    }
    const openClient = () =>
      eventually(async () => {
        const client = new pg.Client({ host: env.PGHOST, port: 5432, user: env.PGUSER, database: env.PGDATABASE });
        await client.connect();
        return closing(client, () => client.end());
      });
    const [admin, ...writers] = await Promise.all(range(4, openClient));
    await admin.query(readFileSync(join(folder, 'schema.sql'), 'utf8'));
    await admin.query("insert into prices select 'k' || i, i from generate_series(0, 29) as i");

    let publisher = await start(folder, [process.execPath, 'follow.js'], /publisher key is (\w+)/, env);
    onTestFinished(() => publisher.stop());
    const published = { source: join(folder, 'public/prices'), publisherKey: publisher.match[1] };
    const tableKeyFile = join(folder, 'private/prices/table-keys.json');
    const prices = closing(await Replica.follow({ ...published, tableKeyFile, pollMs: 20 }));
    const secret = 'a secret that only this test has';
    const sender = closing(await startSender({ secret, tables: { prices } }));
    const helper = closing(await startHelper({ secret, follow: [published], pollMs: 20 }));
    const receiver = closing(await connect({ sender: sender.url, helper: helper.url, decode: json }));

    const keys = range(KEYS, (i) => `k${i}`);
    async function expectEqual() {
      const { rows } = await admin.query('select * from prices');
      const records = keys.map((key) => rows.find(({ sku }) => sku === key));
      await eventually(async () =>
        expect([await receiver.lookupMany(keys), prices.count]).toEqual([records, rows.length]),
      );
    }

    // The transaction that began first commits last, after the publisher has passed the other.
    await writers[0].query("begin; update prices set price = -1 where sku = 'k0'");
    await admin.query("delete from prices where sku = 'k1'");
    await expectEqual();
    await writers[0].query('commit');
    await expectEqual();

    // Each writer has keys of its own, so that none waits for another. Each key changes seldom, so that a lost change shows.
    let isWriting = true;
    let price = 0;
    async function write(client, number) {
      const key = () => `k${writers.length * below(KEYS / writers.length) + number}`;
      const changes = [
        () => ['insert into prices values ($1, $2) on conflict (sku) do update set price = $2', [key(), price++]],
        () => ['insert into prices values ($1, $2) on conflict do nothing', [key(), price++]],
        () => ['delete from prices where sku = $1', [key()]],
        () => [
          'update prices set sku = $2 where sku = $1 and not exists (select from prices where sku = $2)',
          [key(), key()],
        ],
      ];
      while (isWriting) {
        await client.query('begin');
        for (let left = below(3); left >= 0; left--) await client.query(...changes[below(changes.length)]());
        await sleep(below(300));
        await client.query(below(8) > 0 ? 'commit' : 'rollback');
      }
    }
    for (let kills = 0; kills < KILLS; kills++) {
      isWriting = true;
      const writing = Promise.all(writers.map(write));
      await sleep(below(700));
      await publisher.stop();
      publisher = await start(folder, [process.execPath, 'follow.js'], /^Following/, env);
      isWriting = false;
      await writing;
      await expectEqual();
    }
    await admin.query('truncate prices');
    await expectEqual();
  },
  120_000,
);
