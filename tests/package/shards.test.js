// The packed package serves a table in shards from workers, through a real nats-server. All listen on loopback.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, inject, onTestFinished, test, vi } from 'vitest';
import { natsServer, startNats } from '../support/nats.js';
import { range } from '../support/range.js';
import { findProgram, lacks } from '../support/requires.js';
import { scratch } from '../support/scratch.js';
import { run, start } from './processes.js';

const { app } = inject('packed');
const installed = (path) => join(app, 'node_modules', 'helix-ot', path);
const load = (file) => import(pathToFileURL(installed(`dist/${file}`)));
const { connect, OtError, text } = await load('index.js');
const { Publisher, Replica, startHelper, startSender, startWorker } = await load('server.js');

const SECRET = 'a secret that only the tests share';
const HELIX_OT = [process.execPath, installed('dist/cli/bin.cjs')];
const [KEYS, SHARDS] = [3000, 3];

const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });
const readiness = async ({ url }) => (await fetch(`${url.replace('ws', 'http')}/-/ready`)).status;

function closing(resource) {
  onTestFinished(() => resource.close());
  return resource;
}

/** Starts a command that prints a line of JSON once it is serving. A login in the bus's URL moves to the environment. */
async function daemon(given) {
  const login = /(?<=:\/\/)(\S+)@/;
  const [args, [, found] = []] = [given.map((arg) => arg.replace(login, '')), login.exec(given.join(' ')) ?? undefined];
  const env = { HELIX_OT_SECRET: SECRET, ...(found && { HELIX_OT_NATS_LOGIN: decodeURIComponent(found) }) };
  const started = await start(app, [...HELIX_OT, ...args, '--json'], /^\{.*\}$/, env);
  onTestFinished(started.stop);
  return { ...started, ...JSON.parse(started.match[0]) };
}

const following = ({ source, publisherKey }, nats) => [
  '--follow',
  source,
  '--publisher-key',
  publisherKey,
  '--nats',
  nats,
];
const workerProcess = (table, nats, shard, ...more) =>
  daemon(['worker', ...following(table, nats), '--shard', `${shard}`, '--poll', '50ms', ...more]);

/** A published table, and the ways to start what serves it in this process. A record is its key and a revision. */
async function deployment() {
  const files = scratch(onTestFinished);
  const [source, state] = [files.path('public'), files.path('private')];
  const publisher = closing(await Publisher.open({ name: 'main', folder: source, state }));
  const entries = (revision, count) => range(count, (i) => [`key ${i}`, `key ${i}:${revision}`]);
  await publisher.publish(entries(0, KEYS), { shards: SHARDS });
  const { publisherKey, tableKeyFile } = publisher;
  const table = { source, publisherKey };
  let revision = 0;
  return {
    ...files,
    table,
    publisher,
    update: () => publisher.update({ set: entries(++revision, 20) }),
    republish: (options) => publisher.publish(entries(++revision, KEYS), options),
    workers: (nats, shards = range(SHARDS)) =>
      Promise.all(shards.map(async (shard) => closing(await startWorker({ ...table, nats, shard, pollMs: 50 })))),
    async sender(nats, options) {
      const main = closing(await Replica.follow({ ...table, tableKeyFile, nats, pollMs: 50 }));
      return closing(await startSender({ secret: SECRET, tables: { main }, ...options }));
    },
    helper: async (nats) => closing(await startHelper({ secret: SECRET, follow: [{ ...table, nats }], pollMs: 50 })),
  };
}

const open = async (sender, helper, options) =>
  closing(await connect({ sender: sender.url, helper: helper.url, decode: text, ...options }));

/** Looks up and publishes without pause. `goesOn` waits for more of both, and `stop` gives what went wrong. */
function traffic(receiver, update) {
  const [seen, wrong, errors] = [{ lookups: 0, updates: 0 }, [], []];
  let running = true;
  async function lookUp(first) {
    for (let i = first; running; i += 7) {
      const key = `key ${i % 40}`;
      try {
        const record = await receiver.lookup(key);
        if (record?.split(':')[0] !== key) wrong.push([key, record]);
        seen.lookups++;
      } catch (error) {
        errors.push(error);
      }
      await new Promise((resume) => setTimeout(resume, 10));
    }
  }
  async function publish() {
    for (; running; seen.updates++) {
      await update();
      await new Promise((resume) => setTimeout(resume, 150));
    }
  }
  const loops = Promise.all([...range(3, lookUp), publish()]);
  return {
    async goesOn() {
      const { lookups, updates } = seen;
      await eventually(() => expect([seen.lookups > lookups + 12, seen.updates > updates]).toEqual([true, true]));
    },
    async stop() {
      running = false;
      await loops;
      return { wrong, errors, ...seen };
    },
  };
}

describe.skipIf(lacks(natsServer, 'nats-server'))('shards on NATS', () => {
  test('servers with no buckets answer as those with all of them do, and only while every shard has a worker', async () => {
    const site = await deployment();
    const [senderBus, helperBus] = [closing(await startNats()), closing(await startNats())];
    const charges = [];
    const authorize = ({ rows }) => charges.push(rows) && 'ann';
    const [sender, helper] = [await site.sender(senderBus.url, { authorize }), await site.helper(helperBus.url)];
    await Promise.all([site.workers(senderBus.url, [0, 2]), site.workers(helperBus.url, [0, 1])]);
    expect([await readiness(sender), await readiness(helper)]).toEqual([503, 503]);
    await expect((await open(sender, helper)).lookup('key 1')).rejects.toMatchObject({ code: 'BUSY' });
    expect(charges).toEqual([]);

    const [[worker]] = await Promise.all([site.workers(senderBus.url, [1]), site.workers(helperBus.url, [2])]);
    await Promise.all([sender.ready(), helper.ready()]);
    const keys = range(290, (i) => `key ${10 * i}`);
    const pairs = [
      [sender, helper],
      [sender, await site.helper()],
      [await site.sender(), helper],
    ];
    for (const pair of pairs) {
      for (const security of ['computational', 'unconditional']) {
        const found = await (await open(...pair, { security })).lookupMany([...keys, 'absent']);
        expect(found).toEqual([...keys.map((key) => `${key}:0`), undefined]);
      }
    }
    await worker.close();
    await eventually(async () => expect([await readiness(sender), await readiness(helper)]).toEqual([503, 200]));
  });

  test('a version is served only once the workers hold it, even with more shards and another key', async () => {
    const site = await deployment();
    const bus = closing(await startNats());
    await site.workers(bus.url);
    const [sender, helper] = [await site.sender(bus.url), await site.helper()];
    await sender.ready();
    const receiver = await open(sender, helper);
    const { version } = await site.republish({ shards: SHARDS + 1, newKey: true });
    await helper.ready({ version });
    await expect(sender.ready({ version, timeoutMs: 600 })).rejects.toMatchObject({ code: 'TIMEOUT' });
    expect(await receiver.lookup('key 5')).toBe('key 5:0');
    await site.workers(bus.url, [SHARDS]);
    await eventually(async () => expect(await receiver.lookup('key 5')).toBe('key 5:1'));
  });

  test('with two workers for each shard, one that is killed, stalled or restarted fails no lookup', async () => {
    const site = await deployment();
    const [senderBus, helperBus] = [closing(await startNats()), closing(await startNats())];
    const workers = await Promise.all(range(2 * SHARDS, (i) => workerProcess(site.table, senderBus.url, i >> 1)));
    await site.workers(helperBus.url);
    let charges = 0;
    const sender = await site.sender(senderBus.url, { authorize: () => ++charges && 'ann' });
    const helper = await site.helper(helperBus.url);
    await Promise.all([sender.ready(), helper.ready()]);
    const { goesOn, stop } = traffic(await open(sender, helper), site.update);

    for (const fault of [
      () => workers[0].stop(),
      () => process.kill(workers[2].pid, 'SIGSTOP'),
      () => workerProcess(site.table, senderBus.url, 0),
      () => workers[1].stop(),
      () => process.kill(workers[2].pid, 'SIGCONT'),
      async () => process.kill(workers[4].pid, 'SIGTERM') && expect(await workers[4].closed).toEqual([0, null]),
    ]) {
      await fault();
      await goesOn();
      expect(await readiness(sender)).toBe(200);
    }
    const { wrong, errors, lookups } = await stop();
    expect({ wrong, errors, charges }).toEqual({ wrong: [], errors: [], charges: lookups });
  });

  test('when a whole shard or the bus dies or stalls, each lookup is right or a typed error, and service comes back', async () => {
    const site = await deployment();
    let bus = closing(await startNats());
    await site.workers(bus.url, [0, 1]);
    let worker = await workerProcess(site.table, bus.url, 2, '--port', '0');
    expect(await readiness(worker)).toBe(200);
    const [sender, helper] = [await site.sender(bus.url), await site.helper()];
    await sender.ready();
    const receiver = await open(sender, helper);
    const { goesOn, stop } = traffic(receiver, site.update);
    const signal = (name, target) => () => process.kill(target().pid, name);
    async function restartWorker() {
      worker = await workerProcess(site.table, bus.url, 2);
    }
    async function restartBus() {
      bus = closing(await startNats({ port: bus.port }));
    }

    for (const [fault, repair] of [
      [() => worker.stop(), restartWorker],
      [signal('SIGSTOP', () => worker), signal('SIGCONT', () => worker)],
      [() => bus.close(), restartBus],
      [signal('SIGSTOP', () => bus), signal('SIGCONT', () => bus)],
    ]) {
      await goesOn();
      await fault();
      await eventually(async () => expect(await readiness(sender)).toBe(503));
      // The other lookups may wait out a short outage. This one has to fail, since the repair waits for it.
      await expect(receiver.lookup('key 1')).rejects.toMatchObject({ name: 'OtError', retryable: true });
      await repair();
      await sender.ready({ version: site.publisher.current.version });
    }
    await goesOn();
    const { wrong, errors } = await stop();
    expect(wrong).toEqual([]);
    expect(errors.filter((error) => !(error instanceof OtError && error.retryable))).toEqual([]);
  });

  test('a shared bus, one server, copies, a typed password and a helper that follows the sender are refused', async () => {
    const site = await deployment();
    const { url } = closing(await startNats());
    await expect(site.sender(url, { oneServer: ['main'] })).rejects.toThrow('one-server retrieval cannot use NATS');
    await expect(site.sender(url, { copies: ['main'] })).rejects.toThrow('no copies to offer');
    await expect(site.helper(url)).rejects.toThrow('a sender already uses this NATS bus');
    const command = run(app, [...HELIX_OT, 'sender', '--one-server', ...following(site.table, url)]);
    await expect(command).rejects.toMatchObject({ code: 2, stderr: expect.stringContaining('shares of two servers') });
    const exposed = run(app, [
      ...HELIX_OT,
      'worker',
      '--shard',
      '0',
      ...following(site.table, url.replace('//', '//a:b@')),
    ]);
    await expect(exposed).rejects.toMatchObject({ code: 2, stderr: expect.stringContaining('takes no password') });

    const follow = [(await site.sender(url)).url];
    const helper = closing(await startHelper({ secret: SECRET, follow }));
    expect(await helper.metrics()).toMatch(/refused_updates_total\{.*UNSUPPORTED/);
  });

  test.skipIf(lacks(findProgram('openssl'), 'openssl'))(
    'the bus can ask for TLS, a certificate and a password',
    async () => {
      const site = await deployment();
      const [certFile, keyFile] = [site.path('cert.pem'), site.path('key.pem')];
      const subject = ['-subj', '/CN=bus', '-addext', 'subjectAltName=IP:127.0.0.1,DNS:localhost'];
      const newKey = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', keyFile];
      await run(app, ['openssl', 'req', '-x509', ...newKey, '-out', certFile, ...subject]);
      const tls = ['--tlsverify', '--tlscert', certFile, '--tlskey', keyFile, '--tlscacert', certFile];
      const { port } = closing(await startNats({ args: [...tls, '--user', 'ann', '--pass', 'p@ss'] }));
      const nats = { url: `tls://ann:p%40ss@127.0.0.1:${port}`, caFile: certFile, certFile, keyFile };

      const wrongPassword = await site
        .workers({ ...nats, url: `tls://ann:guess@127.0.0.1:${port}` }, [0])
        .catch((e) => e);
      expect([wrongPassword.code, wrongPassword.message.includes('guess')]).toEqual(['UNAUTHORIZED', false]);
      await expect(site.workers({ ...nats, caFile: undefined }, [0])).rejects.toMatchObject({ code: 'UNREACHABLE' });
      await site.workers(nats, [0, 1]);
      await workerProcess(
        site.table,
        nats.url,
        2,
        '--nats-ca',
        certFile,
        '--nats-cert',
        certFile,
        '--nats-key',
        keyFile,
      );
      const sender = await site.sender(nats);
      await sender.ready();
      expect(await (await open(sender, await site.helper())).lookup('key 9')).toBe('key 9:0');
    },
  );

  test.skipIf(lacks(process.platform === 'linux', 'Linux'))(
    'a table four times the cap on each process is published and served',
    async () => {
      const [cap, keys, shards] = [330e6, 545_000, 24];
      const { path, write } = scratch(onTestFinished);
      const publishing = `
      import { Publisher } from 'helix-ot/server';
      function* entries() {
        for (let i = 0; i < ${keys}; i++) yield [\`key \${i}\`, \`record \${i}\`.padEnd(2000)];
      }
      const publisher = await Publisher.open({ name: 'main', folder: process.argv[1], state: process.argv[2] });
      await publisher.publish(entries(), { shards: ${shards} });
      const { bytes } = await publisher.update({ set: [['key 0', 'changed']] });
      const { publisherKey, tableKeyFile } = publisher;
      await publisher.close();
      console.log(JSON.stringify({ bytes, publisherKey, tableKeyFile, peak: 1024 * process.resourceUsage().maxRSS }));`;
      const program = [process.execPath, '--input-type=module', '-e', publishing, path('public'), path('private')];
      const { bytes, publisherKey, tableKeyFile, peak } = JSON.parse((await run(app, program)).stdout);
      const table = { source: path('public'), publisherKey };

      // Never do this in service: to halve the test's memory, the helper's account borrows the sender's workers.
      const accounts = `accounts {
      S { users: [{ user: s, password: s }], exports: [{ service: "helix-ot.scan.>" }] }
      H { users: [{ user: h, password: h }], imports: [{ service: { account: S, subject: "helix-ot.scan.>" } }] }
    }`;
      const bus = closing(await startNats({ args: ['--config', write('nats.conf', accounts)] }));
      const as = (user) => `nats://${user}:${user}@127.0.0.1:${bus.port}`;
      const workers = [];
      for (let first = 0; first < shards; first += 4) {
        workers.push(...(await Promise.all(range(4, (i) => workerProcess(table, as('s'), first + i, '--poll', '1m')))));
      }
      const [sender, helper] = await Promise.all([
        daemon(['sender', '--port', '0', '--table-key', tableKeyFile, ...following(table, as('s'))]),
        daemon(['helper', '--port', '0', ...following(table, as('h'))]),
      ]);
      await eventually(async () => expect([await readiness(sender), await readiness(helper)]).toEqual([200, 200]));
      const wanted = range(20, (i) => keys - 1 - 27_001 * i);
      const found = await (await open(sender, helper)).lookupMany([0, ...wanted].map((i) => `key ${i}`));
      expect(found.map((record) => record.trim())).toEqual(['changed', ...wanted.map((i) => `record ${i}`)]);

      const peakOf = ({ pid }) => 1024 * /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1];
      const peaks = [peak, ...[bus, sender, helper, ...workers].map(peakOf)];
      expect(bytes).toBeGreaterThan(4 * cap);
      expect(peaks.filter((each) => each > cap)).toEqual([]);
    },
  );
});
