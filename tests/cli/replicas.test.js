// Replicas from the command line, as real processes.
import { renameSync } from 'node:fs';
import { expect, test } from 'vitest';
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
  [['sender', 'a.csv'], 'give --helper <url>, or serve the file with --replica'],
  [['sender', '--follow', 'out'], 'needs --publisher-key'],
  [['sender', '--follow', 'out', '--publisher-key', 'a'], 'needs --table-key'],
  [['helper', '--follow', 'out'], 'needs --publisher-key'],
  [['get', '--sender', 'ws://127.0.0.1:1', 'a'], 'give --helper <url>, or --local-copy'],
])('%j says what is missing', async (args, advice) => {
  expect(await run(args)).toMatchObject({ status: 2, stderr: expect.stringContaining(advice) });
});
