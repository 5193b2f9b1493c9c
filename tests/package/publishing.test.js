// The packed package publishes a replica, and real hosts carry it, as docs/operate/publishing.md says. All listen on loopback.
import { chmodSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, inject, onTestFinished, test, vi } from 'vitest';
import { freePorts } from '../support/ports.js';
import { findProgram, lacks } from '../support/requires.js';
import { scratch } from '../support/scratch.js';
import { run, start } from './processes.js';

const { app } = inject('packed');
const installed = (path) => join(app, 'node_modules', 'helix-ot', path);
const { Replica } = await import(pathToFileURL(installed('dist/server.js')));
const [nginx, weed, rclone] = ['nginx', 'weed', 'rclone'].map((name) => findProgram(name));
const eventually = (check) => vi.waitFor(check, { timeout: 90_000, interval: 100 });

/** The code block of the manual that has this text. */
const recipe = (text) =>
  readFileSync(installed('docs/operate/publishing.md'), 'utf8')
    .split(/^```.*\n/m)
    .find((block, i) => i % 2 === 1 && block.includes(text));

function workplace() {
  const { folder, path, write } = scratch(onTestFinished);
  const place = ['--name', 'prices', '--to', 'public/prices', '--state', 'private/prices', '--json'];
  const command = (args) => [installed('dist/cli/bin.cjs'), 'publish', ...args, ...place];
  const whole = (count) => [
    write('prices.csv', `sku,price\n${Array.from({ length: count }, (_, i) => `A${i},${i}\n`).join('')}`),
    '--key',
    'sku',
  ];
  const publish = async (args) => JSON.parse((await run(folder, [process.execPath, ...command(args)])).stdout);
  async function follow(source, { publisherKey, tableKeyFile }) {
    const replica = await Replica.follow({ source, publisherKey, tableKeyFile, pollMs: 20 });
    onTestFinished(() => replica.close());
    return replica;
  }
  return { folder, path, write, command, whole, publish, follow };
}

/** Follows a first version, an update and a new key. `upload` runs after each is published. */
async function expectCarried({ write, whole, publish, follow }, url, upload) {
  const first = await publish(whole(3000));
  await upload();
  const replica = await follow(url, first);
  expect([replica.version, replica.count]).toEqual([first.version, 3000]);
  for (const args of [
    ['--changes', write('changes.jsonl', '{"delete":"A1"}\n')],
    [...whole(100), '--new-key', '--on-new-key', 'true', '--force'],
  ]) {
    const { version, count } = await publish(args);
    await upload();
    await eventually(() => expect([replica.version, replica.count]).toEqual([version, count]));
  }
  const headerOf = async (name) => (await fetch(`${url}/${name}`)).headers.get('cache-control');
  const { file } = await (await fetch(`${url}/pointer.json`)).json();
  expect([await headerOf('pointer.json'), await headerOf(`files/${file}`)]).toEqual([
    'no-cache',
    'public, max-age=31536000, immutable',
  ]);
}

/** Starts a server that says nothing on standard output when it is ready. */
async function launch(folder, command, env) {
  const { stop } = await start(folder, ['sh', '-c', 'echo started; exec "$@"', 'sh', ...command], /^started$/, env);
  onTestFinished(stop);
}

test.skipIf(lacks(nginx, 'nginx'))('nginx serves the folder', async () => {
  const work = workplace();
  const { folder, path, write } = work;
  const [port] = await freePorts(1);
  // When the tests run as root, nginx's workers do not.
  chmodSync(folder, 0o755);
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map(
    (kind) => `${kind}_temp_path ${path(kind)};`,
  );
  const server = `server { listen 127.0.0.1:${port}; ${recipe('add_header').replace('/srv', folder)} }`;
  const conf = `daemon off; pid ${path('nginx.pid')}; events {} http { access_log off; ${temporary.join(' ')} ${server} }`;
  await launch(folder, [nginx, '-e', 'stderr', '-c', write('nginx.conf', conf)]);
  await eventually(() => fetch(`http://127.0.0.1:${port}/`));
  await expectCarried(work, `http://127.0.0.1:${port}/prices`, () => {});
});

test.skipIf(lacks(weed && rclone, 'SeaweedFS and rclone'))('an S3 server serves what rclone uploads', async () => {
  const work = workplace();
  const { folder, path, write } = work;
  const ports = await freePorts(8);
  const endpoint = `http://127.0.0.1:${ports[0]}`;
  const identities = [
    { name: 'anonymous', actions: ['Read'] },
    {
      name: 'publisher',
      credentials: [{ accessKey: 'test', secretKey: 'test' }],
      actions: ['Admin', 'Read', 'Write', 'List'],
    },
  ];
  // Neither program may find the user's settings, or ask a cloud for credentials.
  const env = {
    HOME: folder,
    XDG_CONFIG_HOME: folder,
    XDG_CACHE_HOME: folder,
    TMPDIR: folder,
    AWS_EC2_METADATA_DISABLED: 'true',
  };
  mkdirSync(path('data'));
  await launch(
    folder,
    [
      ...[
        weed,
        'server',
        `-dir=${path('data')}`,
        '-s3',
        `-s3.config=${write('s3.json', JSON.stringify({ identities }))}`,
      ],
      // By default it listens on the machine's outer address, and opens a catalogue on a fixed port.
      ...[
        '-ip=127.0.0.1',
        '-ip.bind=127.0.0.1',
        '-s3.port.iceberg=0',
        '-master.telemetry=false',
        '-master.telemetry.url=',
      ],
      ...['s3', 'master', 'volume', 'filer'].flatMap((part, i) => [
        `-${part}.port=${ports[2 * i]}`,
        `-${part}.port.grpc=${ports[2 * i + 1]}`,
      ]),
      ...[`-filer.localSocket=${path('filer.sock')}`, `-s3.localSocket=${path('s3.sock')}`],
      ...['-master.peers=none', '-master.volumeSizeLimitMB=64', '-volume.max=32'],
    ],
    env,
  );
  const remote = `[store]\ntype = s3\nprovider = SeaweedFS\nenv_auth = false\naccess_key_id = test\nsecret_access_key = test\nendpoint = ${endpoint}\n`;
  const client = { ...env, RCLONE_CONFIG: write('rclone.conf', remote), AWS_CA_BUNDLE: undefined };
  await eventually(() => fetch(endpoint));
  await eventually(() => run(folder, [rclone, 'mkdir', 'store:tables'], client));
  await expectCarried(work, `${endpoint}/tables/prices`, () =>
    run(folder, ['sh', '-ec', recipe('rclone copy')], client),
  );
});

describe('the publisher', () => {
  test('is killed at each write of a new key in turn, and the folder always serves a whole version', async () => {
    const { folder, path, command, whole, publish, follow } = workplace();
    const first = await publish(whole(10));
    const hook = pathToFileURL(join(app, 'kill-at-write.js')).href;
    const counts = [];
    for (let killed = true; killed; ) {
      const env = { KILL_AT: `${counts.length + 1}` };
      const attempt = run(
        folder,
        [
          process.execPath,
          '--import',
          hook,
          ...command([...whole(20), '--new-key', '--on-new-key', 'true', '--force']),
        ],
        env,
      );
      killed = await attempt.then(
        () => false,
        (error) => error.signal === 'SIGKILL' || Promise.reject(error),
      );
      const replica = await follow(path('public/prices'), first);
      counts.push(replica.count);
      await replica.close();
    }
    expect(counts.length).toBeGreaterThan(15);
    expect(counts.filter((count, i) => count !== counts[i - 1])).toEqual([10, 20]);
  });

  test('keeps its memory and its folders bounded over 10,000 updates, and so do its followers', async () => {
    // Each update waits for the disk several times, which a folder in memory spares.
    const folder = existsSync('/dev/shm') ? mkdtempSync('/dev/shm/helix-ot-') : scratch(() => {}).folder;
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const samples = JSON.parse(
      (await run(app, [process.execPath, '--expose-gc', 'ten-thousand-updates.js', folder])).stdout,
    );
    // All the updates come to 45 MB. An hour has 360 of them, and a base is written about every 160.
    const most = (name) => Math.max(...samples.map((sample) => sample[name]));
    expect(samples).toHaveLength(10);
    expect(most('folder')).toBeLessThan(5e6);
    expect(most('cache')).toBeLessThan(1.5e6);
    expect(most('state')).toBeLessThan(0.3e6);
    expect(most('memory') - samples[0].memory).toBeLessThan(3e6);
  }, 900_000);
});
