// Replicas from the command line, as real processes.
import { readdirSync, renameSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { connect } from 'helix-ot';
import { expect, test } from 'vitest';
import { decodeManifest } from '../../src-ts/replica/format/manifest.js';
import { freePorts } from '../support/ports.js';
import { jsonLines, workspace } from './support.js';

const { file, path, run, serve } = workspace();
const capitals = (peru) => `country,capital\nNorway,Oslo\nPeru,${peru}\n`;
const COLUMNS = ['--key', 'country', '--value', 'capital'];

test('one sender serves a deck and a replica, and the helper follows it through SIGHUP', async () => {
  file('capitals.csv', capitals('Lima'));
  const [port] = await freePorts(1);
  const tables = ['deck=capitals.csv', '--replica', 'capitals.csv', '--metadata', file('about.json', '{"year":2026}')];
  const sender = await serve(['sender', ...tables, ...COLUMNS, '--copies', '--helper', `ws://127.0.0.1:${port}`]);
  const helper = await serve(['helper', '--port', port, '--follow', sender.url, '--poll', '50ms']);
  expect(sender.tables.map(({ name, method }) => [name, method])).toEqual([
    ['deck', 'deck'],
    ['capitals', 'replica'],
  ]);
  const get = (table, ...args) => run(['get', '--sender', `${sender.url}/${table}`, ...args]);
  const helped = ['--helper', helper.url];

  const [deck, replica, copy, info] = await Promise.all([
    get('deck', ...helped, 'Peru'),
    get('capitals', ...helped, 'Peru', 'Atlantis'),
    get('capitals', '--local-copy', 'Norway'),
    get('capitals', ...helped, '--info'),
  ]);
  expect([deck.stdout, replica.stdout, replica.status, copy.stdout]).toEqual(['Lima\n', 'Lima\n\n', 3, 'Oslo\n']);
  expect(info.stdout).toMatch(/method +replica.*metadata +\{"year":2026\}/s);
  expect(await sender.awaitLog('unlock')).toMatchObject({ table: 'capitals', outcome: 'unlocked' });
  expect(await helper.awaitLog('fetch')).toMatchObject({ table: 'capitals', lookups: 2, outcome: 'answered' });
  expect(sender.stderr + helper.stderr).not.toMatch(/Peru|Atlantis/);

  renameSync(file('next.csv', capitals('Cusco')), path('capitals.csv'));
  sender.child.kill('SIGHUP');
  await sender.awaitLog('reloaded', 1);
  await expect.poll(async () => (await get('capitals', ...helped, 'Peru')).stdout, { timeout: 30_000 }).toBe('Cusco\n');
});

test('a reload keeps what has not changed, and refuses a file that has lost most of its keys', async () => {
  const rows = (count, first = 0) =>
    `id,n\n${Array.from({ length: count }, (_, i) => `k${first + i},${i}\n`).join('')}`;
  const tables = [`deck=${file('rows.csv', rows(200))}`, '--replica', 'rows.csv', '--key', 'id', '--value', 'n'];
  const sender = await serve(['sender', ...tables, '--copies', '--helper', 'ws://127.0.0.1:1', '--metrics-port', 0]);
  const store = new Map();
  async function visit() {
    const receiver = await connect({ sender: `${sender.url}/rows`, localCopy: true, copyStore: store });
    const record = await receiver.lookup('k200').finally(() => receiver.close());
    const tableKey = Buffer.from(decodeManifest(store.get('rows/manifest')).publicKey).toString('hex');
    return { version: receiver.info.version, tableKey, found: record !== undefined };
  }
  const FAILED = 'reload failed; the old table is still served';
  async function reload(contents, outcome, nth) {
    renameSync(file('next.csv', contents), path('rows.csv'));
    utimesSync(path('rows.csv'), 1, 1);
    sender.child.kill('SIGHUP');
    await sender.awaitLog(outcome, nth);
    return visit();
  }

  const first = await visit();
  expect(await reload(rows(200), 'reloaded', 1)).toEqual(first);
  expect(await reload(rows(1), FAILED, 1)).toEqual(first);
  // Only a replica can tell that the keys are others.
  expect(await reload(rows(200, 150), FAILED, 2)).toEqual(first);
  expect(sender.logged(FAILED).map(({ table, reason }) => [table, /remove (\d+).*restart/.exec(reason)[1]])).toEqual([
    ['deck', '199'],
    ['rows', '199'],
    ['rows', '150'],
  ]);
  const metrics = await (await fetch(sender.metricsUrl)).text();
  expect(metrics).toMatch(/refused_updates_total\{[^}]*"deck"[^}]*\} 1\n.*refused_updates_total\{[^}]*"rows"[^}]*\} 2/);
  expect(await reload(rows(201), 'reloaded', 4)).toMatchObject({ tableKey: first.tableKey, found: true });
});

test('a helper keeps the replicas of a sender in its --cache, and takes them from there', async () => {
  const sender = await serve(['sender', '--replica', file('kept.csv', capitals('Lima')), ...COLUMNS, '--public']);
  const startHelper = () => serve(['helper', '--follow', sender.url, '--cache', 'from-sender']);
  const filesKept = () =>
    readdirSync(path('from-sender'), { recursive: true })
      .filter((name) => /files.\w+$/.test(name))
      .map((name) => [name, statSync(join(path('from-sender'), name)).ino]);
  await startHelper();
  const before = filesKept();
  const helper = await startHelper();
  // Whatever is downloaded is written anew.
  expect([before.length, filesKept()]).toEqual([4, before]);
  expect((await run(['get', '--sender', sender.url, '--helper', helper.url, 'Peru'])).stdout).toBe('Lima\n');
});

test('both servers follow a published folder, and log a file that is wrong', async () => {
  const publish = [
    'publish',
    file('live.csv', capitals('Lima')),
    ...COLUMNS,
    '--name',
    'live',
    '--to',
    'out',
    '--state',
    'state',
  ];
  const [{ publisherKey, tableKeyFile }] = jsonLines((await run([...publish, '--json'])).stdout);
  const follow = ['--follow', 'out', '--publisher-key', publisherKey, '--poll', '50ms', '--metrics-port', 0];
  const servers = await Promise.all([
    serve(['sender', ...follow, '--table-key', tableKeyFile]),
    serve(['helper', ...follow, '--cache', 'kept']),
  ]);
  file('out/pointer.json', '{');
  for (const server of servers) {
    expect(await server.awaitLog('kept the last good version')).toMatchObject({ table: 'live', code: 'INTEGRITY' });
    expect(await (await fetch(server.metricsUrl)).text()).toMatch(
      /replica_age_seconds\{.*refused_updates_total\{[^}]*INTEGRITY/s,
    );
  }
  expect((await run(['get', '--sender', servers[0].url, '--helper', servers[1].url, 'Peru'])).stdout).toBe('Lima\n');
});

test.each([
  [['sender', 'a.csv'], 'give --helper <url>, or serve the file with --one-server or --replica'],
  [['sender', '--follow', 'out'], 'needs --publisher-key'],
  [['helper', '--follow', 'out'], 'needs --publisher-key'],
  [['get', '--sender', 'ws://127.0.0.1:1', 'a'], '--helper <url>, --local-copy'],
])('%j says what is missing', async (args, advice) => {
  expect(await run(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(advice) });
});
