// A deployment's life in fast motion: live updates, every rotation and a rolling restart of every process, under load.
// It must end with no wrong record, no failed lookup, and as many charges as lookups.
//
//   SOAK_SECONDS=600 npm run test:soak
//
// It goes through whole rounds until the time is up, so by default it makes one.
import { copyFileSync, renameSync } from 'node:fs';
import { get } from 'node:https';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { connect, text } from '../../dist/index.js';
import { jsonLines, workspace } from '../cli/support.js';
import { NGINX, startNginx } from '../support/nginx.js';
import { freePorts } from '../support/ports.js';
import { range } from '../support/range.js';
import { findProgram } from '../support/requires.js';
import { Deployment, Load } from '../support/rotation.js';

const SECONDS = Number(process.env.SOAK_SECONDS ?? 0);
const [KEYS, RECEIVERS, KEYS_PER_CALL] = [2000, 12, 4];
/** The publisher waits until its file has been still for a second. */
const UPDATE_MS = 1300;
const COPY_TABLE_KEYS = 'cp "$TABLE_KEY_FILE" next-keys && mv next-keys table-keys.json';

const place = workspace();
const { file, path, launch, start, run, serve } = place;

/** Each update sets both ends of the table to its own number, and a tenth of the keys in between. */
const recordAt = (i, update) => `${i} at ${update - ((update + i) % 10)}`;

function writeTable(update) {
  const rows = [`first,${update}`, ...range(KEYS, (i) => `key ${i},${recordAt(i, update)}`), `last,${update}`];
  renameSync(file('next.csv', `key,record\n${rows.join('\n')}\n`), path('table.csv'));
}

async function startRedis(port) {
  await launch(findProgram('redis-server'), ['--bind', '127.0.0.1', '--port', `${port}`, '--save', '']).printed(
    'Ready',
  );
  file('redis-url', `redis://127.0.0.1:${port}`);
  const redis = new Redis(port, '127.0.0.1');
  onTestFinished(() => redis.disconnect());
  return redis;
}

/** A publisher that watches the table's file. It is stopped for each of its rotations, which restarts it too. */
class Publishing {
  #watcher;
  #flags = '--name live --to public --state private --json'.split(' ');

  async #run(...args) {
    const { status, stdout, stderr } = await run(['publish', ...this.#flags, ...args]);
    expect([status, stderr]).toEqual([0, '']);
    return jsonLines(stdout)[0];
  }

  async begin() {
    const { publisherKey } = await this.#run('table.csv', '--key', 'key', '--value', 'record');
    this.key = publisherKey;
    file('publisher-keys', publisherKey);
    copyFileSync(path('private/table-keys.json'), path('table-keys.json'));
    this.#watch();
  }

  #watch() {
    this.#watcher = start(['publish', 'table.csv', '--watch', ...this.#flags]);
  }

  /** Resolves with the next version that it publishes. */
  async next() {
    const { length } = jsonLines(this.#watcher.stdout);
    return (await this.#watcher.until(() => jsonLines(this.#watcher.stdout)[length])).version;
  }

  async #whileStopped(work) {
    await this.next();
    this.#watcher.child.kill('SIGTERM');
    expect((await this.#watcher.ended).stderr).not.toContain('error');
    await work();
    this.#watch();
  }

  rotateKeys(served) {
    const trustOnly = (...keys) => renameSync(file('next-publisher-keys', keys.join('\n')), path('publisher-keys'));
    return this.#whileStopped(async () => {
      const { nextPublisherKey } = await this.#run('--add-signing-key');
      trustOnly(this.key, nextPublisherKey);
      await this.#run('--use-signing-key', nextPublisherKey);
      await served((await this.#run('table.csv', '--new-key', '--on-new-key', COPY_TABLE_KEYS)).version);
      trustOnly(nextPublisherKey);
      this.key = nextPublisherKey;
    });
  }
}

async function whenReady({ url }, version) {
  const status = () =>
    new Promise((resolve, reject) => {
      const target = `${url.replace('ws', 'http')}/-/ready?version=${version}`;
      get(target, { agent: false }, (response) => resolve(response.resume().statusCode)).on('error', reject);
    });
  await expect.poll(status, { timeout: 30_000 }).toBe(200);
}

test('no wrong record, no failed lookup, and as many charges as lookups', {
  timeout: 1000 * (SECONDS + 280),
}, async () => {
  expect(NGINX && findProgram('redis-server'), 'nginx, openssl and redis-server').toBeTruthy();
  const began = performance.now();
  const [redisPort, ...ports] = await freePorts(7);
  const [redis, deployment, publishing] = [await startRedis(redisPort), new Deployment(place), new Publishing()];
  let update = 10;
  writeTable(update);
  await publishing.begin();
  const updating = setInterval(() => writeTable(++update), UPDATE_MS);
  onTestFinished(() => clearInterval(updating));

  const shared = [
    ...deployment.flags,
    ...'--follow public --publisher-key publisher-keys --poll 200ms --trust-proxy'.split(' '),
  ];
  const charging = '--table-key table-keys.json --quota 1000000000 --quota-period 30d --redis-url-file redis-url'.split(
    ' ',
  );
  const startServer = (i) =>
    serve([
      ...(i < 2 ? ['sender', ...deployment.senderFlags, ...charging] : ['helper']),
      ...shared,
      '--port',
      ports[i],
    ]);
  const servers = await Promise.all(range(4, startServer));
  deployment.servers = servers;
  // The servers have certificates of their own, and replicas need no hashing of routes.
  const edit = (conf) => conf.replaceAll('proxy_pass http:', 'proxy_pass https:').replace(/^ *hash .*$/m, '');
  const [cert, key] = [path('chain.pem'), path('tls.pem')];
  await startNginx(place, { servers, ports: ports.slice(4), cert, key, edit });

  const urls = { sender: `wss://127.0.0.1:${ports[4]}/live`, helper: `wss://127.0.0.1:${ports[5]}` };
  const seen = new Set();
  const load = new Load(deployment, { receivers: RECEIVERS, pauseMs: 150 }, async (number) => {
    const receiver = await connect({ ...urls, decode: text, ...deployment.options });
    let [i, newest] = [number, 0];
    async function call() {
      i = (37 * i + 11) % KEYS;
      const records = await receiver.lookupMany(['first', `key ${i}`, 'absent', 'last']);
      expect(records).toEqual([records[0], recordAt(i, Number(records[0])), undefined, records[0]]);
      expect(Number(records[0])).toBeGreaterThanOrEqual(newest);
      newest = Number(records[0]);
      seen.add(newest);
    }
    return { receiver, call };
  });
  onTestFinished(() => load.stop());

  let rounds = 0;
  do {
    await deployment.rotateSecret(load.settle);
    await deployment.rotateCertificate(load.settle);
    await deployment.rotateSealingKey(load.settle);
    await deployment.rotateJwtKey(load.settle);
    await publishing.rotateKeys((version) => Promise.all(servers.map((server) => whenReady(server, version))));
    for (const i of servers.keys()) {
      servers[i].child.kill('SIGTERM');
      expect((await servers[i].ended).status).toBe(0);
      expect(servers[i].stderr).not.toContain('"level":"error"');
      servers[i] = await startServer(i);
      await whenReady(servers[i], '');
      await load.settle();
    }
    await whenReady(servers[0], await publishing.next());
    console.log(
      `Round ${++rounds} ended after ${Math.round((performance.now() - began) / 1000)} s and ${load.calls} calls.`,
    );
  } while (performance.now() - began < 1000 * SECONDS);

  await load.stop();
  const [account] = await redis.keys('helix-ot:quota:{*}');
  const [lookups, charged] = [KEYS_PER_CALL * load.calls, Number(await redis.hget(account, 'used'))];
  console.log(
    `${lookups} lookups in ${seen.size} versions: ${load.failures.length} failed, and ${charged} were charged.`,
  );
  expect([load.failures, charged]).toEqual([[], lookups]);
  expect(seen.size).toBeGreaterThan(3);
});
