import { once } from 'node:events';
import { chmodSync, cpSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { Table } from 'helix-ot/server';
import { describe, expect, test } from 'vitest';
import { hasCompiler } from '../../scripts/build/native.js';
import { DURATION, formatBytes, measured, SIZE } from '../../src-ts/cli/units.js';
import { loadKeys } from '../../src-ts/server/keys.js';
import { findProgram, lacks } from '../support/requires.js';
import { metric, servers } from '../support/servers.js';
import { BIN, workspace } from './support.js';

const { path, file, run, start, launch } = workspace();
const rows = Array.from({ length: 400 }, (_, i) => `name${i};${i === 70 ? 'x'.repeat(900) : `00${i}`}\n`);
file('people.csv', `name;code\n${rows.join('')}`);

describe('pack', () => {
  test('saves a table, and its costs are those that real servers have', async () => {
    const { status, stdout, stderr } = await run(['pack', 'people.csv', '--key', 'name', '--json']);
    expect([status, stderr]).toEqual([0, '']);
    const { output, version, cost } = JSON.parse(stdout);
    const table = await Table.fromFile(path(output));
    expect([output, table.version, table.count]).toEqual(['people.table', version, 400]);

    const { helper, open } = await servers(table);
    const session = await (await open()).session();
    expect(session.remaining).toBe(cost.session.lookups);
    expect(await metric(helper, 'reserved_bytes')).toBe(cost.session.helperMemoryBytes);
    expect(await metric(helper, 'deck_bytes_total')).toBe(cost.lookup.computational.senderToHelper);

    for (const security of ['computational', 'unconditional']) {
      for (const deck of [cost.lookup, cost.batch]) {
        const receiver = await open({ security });
        await receiver.lookupMany(['name1'], { padTo: deck.rows / 3 });
        const { receiverToSender, receiverToHelper, helperToReceiver } = deck[security];
        const { bytesSent, bytesReceived } = receiver.stats;
        for (const messages of [bytesSent - receiverToSender - receiverToHelper, bytesReceived - helperToReceiver]) {
          expect(messages).toBeGreaterThan(0);
          expect(messages).toBeLessThan(1000);
        }
      }
    }
  });

  test('names the outlier, and writes nothing in a dry run', async () => {
    const { stdout } = await run(['pack', 'people.csv', '--dry-run', '--output', 'dry.table']);
    expect(stdout).toMatch(/Padding {2}96%.*\nOutlier {2}the record at position 70 \(line 72\) /);
    expect(stdout).toMatch(/sender to helper( +379 kB){4}\n/);
    expect(existsSync(path('dry.table'))).toBe(false);
  });

  test('previews the first and last keys and records as they were read, and writes nothing', async () => {
    const bees = Array.from({ length: 40_000 }, (_, i) => `bee${i}\n`).join('');
    const args = ['pack', file('list.txt', `# Pests\nant \n\x1b[2J\n${bees}Total`), '--key', 'line', '--preview'];
    const [plain, json] = await Promise.all([run(args), run([...args, '--no-value', '--comment', '#', '--json'])]);
    const lines = plain.stdout.split('\n');
    expect([lines[1], lines[2], lines[10], lines[20]]).toEqual([
      'line 2     "ant" -> "ant "',
      'line 3     "\\u001b[2J" -> "\\u001b[2J"',
      '... 39,984 more',
      'line 40004 "Total" -> "Total"',
    ]);
    const { preview, last, count } = JSON.parse(json.stdout);
    expect([preview.length, preview[0]]).toEqual([10, { position: 0, line: 2, key: 'ant', record: '' }]);
    expect([last.length, last.at(-1).key, count]).toEqual([10, 'Total', 40_003]);
    expect(existsSync(path('list.table'))).toBe(false);
  });

  test('keeps the table of a private file private', async () => {
    chmodSync(file('private.txt', 'a\n'), 0o600);
    await run(['pack', 'private.txt']);
    expect(statSync(path('private.table')).mode & 0o777).toBe(0o600);
  });

  test('packs a value from the rows of a gzip file', async () => {
    const packed = file('feed.json.gz', gzipSync('{"feed": [{"a": {"id": 1, "text": "four"}}]}'));
    await run(['pack', packed, '--rows', 'feed', '--key', 'a.id', '--value', 'a.text']);
    expect(await Table.fromFile(path('feed.table'))).toMatchObject({ count: 1, padding: { longestBytes: 4 } });
  });

  test('counts the rows that it leaves out', async () => {
    const args = [
      'pack',
      file('gaps.csv', 'a,b\n1,ant\n,bee\n,cat\n'),
      '-k',
      'a',
      '--missing-key',
      'skip',
      '--dry-run',
    ];
    const [plain, json] = await Promise.all([run(args), run([...args, '--json'])]);
    expect([plain.status, plain.stderr]).toEqual([0, expect.stringMatching(/^warning: .*left out 2 rows .*line 3\n$/)]);
    expect([json.stderr, JSON.parse(json.stdout).warnings]).toEqual(['', [plain.stderr.slice(9, -1)]]);
  });

  test.each([
    [['missing.csv'], 4, /missing\.csv: no such file/],
    [[file('twice.csv', 'a,b\n1,2\n1,3\n'), '-k', 'a'], 4, /line 3 repeats .* line 2; set --duplicates to first/],
    [[file('odd.csv', 'a\x1b[2J,b\n1,2\n'), '-k', 'c'], 4, /a\\u001b\[2J/],
    [['gaps.csv', '-k', 'a'], 4, /line 3 has no key; .* set --missing-key to skip/],
    [[file('ditto.csv', 'a,b\n1,"\n2,"\n')], 4, /line 2 .*set --no-quotes if .* or --quotes if/],
    [[file('rows.json', '[1]'), '--delimiter', ';'], 2, /--delimiter cannot apply/],
    [['people.csv', '--preview', '-o', 'x.table'], 2, /--preview.* cannot be used with .*--output/],
    [['people.csv', '-o', './people.csv'], 2, /would replace its source/],
    [['people.csv', '--ignore-case'], 2, /--ignore-case and --duplicates need --key/],
    [['people.csv', '--allowance', '1e3'], 2, /whole number/],
  ])('explains a failure in one line (%#)', async (args, code, why) => {
    const { status, stdout, stderr } = await run(['pack', ...args]);
    expect([status, stdout]).toEqual([code, '']);
    expect(stderr).toMatch(/^error: \P{Cc}+\n$/u);
    expect(stderr).toMatch(why);
  });

  test.skipIf(lacks(findProgram('script'), 'script'))('draws a bar for long work on a terminal', async () => {
    // The loop keeps the input open and flowing until the bar has been seen.
    const feed = 'while [ ! -e seen ]; do seq 20000; sleep 0.1; done';
    const command = `${feed} | "$NODE" "$BIN" pack /dev/stdin --dry-run`;
    const env = { NODE: process.execPath, BIN, TERM: 'xterm', SHELL: '/bin/sh' };
    const terminal = launch('script', ['-qec', command, '/dev/null'], { env });
    await terminal.until(() => /Reading +\[/.test(terminal.stdout));
    file('seen', '');
    expect(await terminal.ended).toMatchObject({ status: 0, stdout: expect.stringContaining('Records') });
  });

  test.each([
    ['SIGHUP', 129],
    ['SIGINT', 130],
    ['SIGTERM', 143],
  ])('leaves no file when %s comes as it writes', async (signal, status) => {
    // The first write sends the signal, and goes on once the command's own listener has run.
    const hook = file(
      'signal.cjs',
      `require('node:fs/promises').open(__filename).then(async (handle) => {
        await handle.close();
        Object.getPrototypeOf(handle).writeFile = () => new Promise((resume) => {
          setInterval(() => {}, 1000);
          if (process.listenerCount('${signal}') > 0) process.once('${signal}', resume);
          process.kill(process.pid, '${signal}');
        });
      });`,
    );
    const packing = launch(process.execPath, ['--require', hook, BIN, 'pack', 'people.csv', '-o', 'stopped.table']);
    expect(await packing.ended).toMatchObject({ status, stderr: 'error: interrupted\n' });
    expect(readdirSync(path('.')).filter((name) => /\.tmp$|^stopped/.test(name))).toEqual([]);
  });

  test('ends quietly when its reader has gone', async () => {
    const packing = start(['pack', 'people.csv', '--dry-run']);
    await once(packing.child.stdout.destroy(), 'close');
    expect(await packing.ended).toMatchObject({ status: 0, stderr: '' });
  });
});

test('keygen writes a private file once, and prints its fingerprint', async () => {
  const { stdout } = await run(['keygen', 'server.key']);
  const key = readFileSync(path('server.key'), 'utf8');
  expect(stdout).toBe(`${(await loadKeys([key.trim()])).fingerprint}\n`);
  expect(statSync(path('server.key')).mode & 0o777).toBe(0o600);
  expect(await run(['keygen', 'server.key'])).toMatchObject({ status: 4, stderr: expect.stringMatching(/exists/) });
  expect(readFileSync(path('server.key'), 'utf8')).toBe(key);
  expect((await run(['keygen', 'server.key', '--show'])).stdout).toBe(stdout);
});

test.skipIf(lacks(await hasCompiler(), 'a C compiler'))('build-native needs only the shipped files', async () => {
  const inRepository = (name) => fileURLToPath(new URL(`../../${name}`, import.meta.url));
  for (const name of ['package.json', 'dist', 'src-c', 'scripts/build']) {
    cpSync(inRepository(name), path(`package/${name}`), { recursive: true });
  }
  symlinkSync(inRepository('node_modules'), path('package/node_modules')); // With the cache of objects.
  const build = (env) =>
    launch(process.execPath, ['package/dist/cli/bin.cjs', 'build-native', '--json'], { env }).ended;
  expect(await build({ CC: path('no-compiler') })).toMatchObject({ status: 1, stderr: expect.stringMatching(/no C/) });
  const { addons, backend } = JSON.parse((await build()).stdout);
  expect(addons).toContainEqual(expect.stringMatching(`package/native/.*/${backend}.node`));
});

test('quantities are read and shown with their units', () => {
  const read = (measure, text) => measured('--flag', measure, '').parseArg(text);
  expect(['500ms', '30s', '5m', '1d'].map((text) => read(DURATION, text))).toEqual([500, 30_000, 300_000, 86_400_000]);
  expect(['7', '2MB', '8GiB'].map((text) => read(SIZE, text))).toEqual([7, 2e6, 2 ** 33]);
  for (const text of ['30', '', '0s', '-1s', '1.5h', '25d', '1toString']) {
    expect(() => read(DURATION, text)).toThrow(/with its unit/);
  }
  expect([0, 999, 1234, 999_999].map(formatBytes)).toEqual(['0 B', '999 B', '1.23 kB', '1 MB']);
});
