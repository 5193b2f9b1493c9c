import { readFileSync, renameSync } from 'node:fs';
import { connect } from 'helix-ot';
import { Replica, startSender } from 'helix-ot/server';
import { expect, test } from 'vitest';
import { publishing, texts } from '../replica/stored.js';
import { closing } from '../support/servers.js';
import { jsonLines, workspace } from './support.js';

const { path, file, start, run, serve } = workspace();
const { follow } = publishing();
const into = (name) => ['--name', name, '--to', `public/${name}`, '--state', `private/${name}`];
const newest = async (printed) =>
  (await follow({ ...printed, place: { folder: path(`public/${printed.name}`) } })).newest;

file('cities.csv', 'name,land\nOslo,NO\nLima,PE\n');

test('publishes a file, then changes to it in their order, then a new key', async () => {
  const whole = ['publish', 'cities.csv', '-k', 'name', '-i', '--value', 'land', '--compress', ...into('cities')];
  expect((await run([...whole, '--metadata', file('meta.json', '{"v":1}')])).stdout).toMatch(
    /^Published +cities, version [0-9a-f]{64}\nRecords +2,/,
  );

  const changes = [
    '{"set":"Bern","value":"CH"}',
    '{"delete":"BERN"}',
    '{"delete":"lima"}',
    '{"set":"Lima","value":{ "id": 12345678901234567890 }}',
    '{"set":1.50}',
  ];
  const changed = JSON.parse(
    (await run(['publish', '--changes', file('c.jsonl', changes.join('\n')), ...into('cities'), '--json'])).stdout,
  );
  const version = await newest(changed);
  expect([version.version, version.manifest.compressed, `${Buffer.from(version.metadata)}`]).toEqual([
    changed.version,
    true,
    '{"v":1}',
  ]);
  expect(await texts(version, ['oslo', 'bern', 'lima', '1.50'])).toEqual([
    'NO',
    undefined,
    '{"id":12345678901234567890}',
    '',
  ]);

  // What is left out keeps its value, and the pointer waits until the senders can have a new key.
  const newKey = ['publish', 'cities.csv', '--new-key', ...into('cities')];
  expect(await run(newKey)).toMatchObject({ status: 4, stderr: expect.stringContaining('to every sender') });
  expect((await newest(changed)).version).toBe(changed.version);
  const copied = { ...changed, tableKeyFile: file('copied.json', readFileSync(changed.tableKeyFile)) };
  await run(newKey);
  const renewed = await newest(copied);
  expect(renewed.manifest.publicKey).not.toEqual(version.manifest.publicKey);
  expect([await texts(renewed, ['LIMA']), `${Buffer.from(renewed.metadata)}`]).toEqual([['PE'], '{"v":1}']);
});

test('--on-new-key hands over the key of a table without keys, and --reset drops a flag', async () => {
  const publish = (text, ...flags) => run(['publish', file('plain.csv', text), ...into('plain'), '--json', ...flags]);
  const first = JSON.parse((await publish('a,b\n"1,2\n', '--no-quotes', '--value', 'a', '--cursor', '5')).stdout);
  expect((await publish('a,b\n"3,4\n', '--on-new-key', 'exit 1')).stderr).toContain('--on-new-key failed');
  const second = await publish('a,b\n"3,4\n', '--reset', 'value', '--on-new-key', 'cp "$TABLE_KEY_FILE" sent.json');
  expect(JSON.parse(second.stdout).cursor).toBe('5');
  const [record] = await texts(await newest({ ...first, tableKeyFile: path('sent.json') }), [0]);
  expect(JSON.parse(record)).toEqual({ a: '"3', b: '4' });
});

test('--watch publishes each new file, outlives a bad one, keeps a second publisher out, and ends on a signal', async () => {
  const args = ['publish', file('live.csv', 'k,v\na,1\n'), '-k', 'k', ...into('live'), '--json'];
  const replace = (text) => renameSync(file('live.new', text), path('live.csv'));
  const watching = start([...args, '--watch']);
  await watching.until(() => jsonLines(watching.stdout)[0]);
  expect(await run(args)).toMatchObject({ status: 5, stderr: expect.stringContaining('another publisher') });

  replace('k,v\na,1\na,2\n');
  await watching.printed('set --duplicates');
  replace('k,v\na,1\nb,2\n');
  const second = await watching.until(() => jsonLines(watching.stdout).find(({ count }) => count === 2));
  expect(await texts(await newest(second), ['b'])).toEqual(['{"k":"b","v":"2"}']);
  watching.child.kill('SIGTERM');
  expect((await watching.ended).status).toBe(0);
  expect(JSON.parse((await run(args)).stdout)).toMatchObject({ version: second.version, bytesWritten: 0 });
});

test('--watch refuses a truncated export and counts that, and --force applies only to its first publication', async () => {
  const rows = (count) => ['k', ...Array(count).keys()].join('\n');
  const args = ['publish', file('export.csv', rows(400)), '-k', 'k', ...into('export'), '--json'];
  await run(args);
  file('export.csv', rows(100));
  const watching = start([...args, '--watch', '--force']);
  const forced = await watching.until(() => jsonLines(watching.stdout)[0]);
  renameSync(file('export.new', rows(1)), path('export.csv'));
  expect(await watching.until(() => jsonLines(watching.stderr)[0])).toMatchObject({
    error: expect.stringMatching(/would remove 99 .* --force/),
    failures: 1,
  });
  expect((await newest(forced)).manifest.count).toBe(100);
});

test.each([
  [['cities.csv', '--metadata', file('deep.json', `${'['.repeat(2e5)}${']'.repeat(2e5)}`)], 4, /nested more than 100/],
  [['cities.csv', '--metadata', '/dev/zero'], 4, /longer than the limit/],
  [['cities.csv', '--add-signing-key'], 2, /a step of its own/],
  [['cities.csv', '--reset', 'watch'], 2, /must be one of/],
  [[], 2, /give a file, --changes or --metadata/],
  [['cities.csv', '--changes', 'c.jsonl'], 2, /not both/],
  [['--changes', 'c.jsonl', '--key', 'name'], 2, /--key applies only when a whole file/],
  [['--changes', file('bad.jsonl', '{"set":"a"}\n{"set":"b","vaule":1}\n')], 4, /bad\.jsonl: line 2 is neither/],
  [['cities.csv', '--metadata', 'cities.csv'], 4, /cities\.csv: is not valid JSON/],
])('refuses %j', async (args, status, message) => {
  expect(await run(['publish', ...args, ...into('refused')])).toMatchObject({
    status,
    stderr: expect.stringMatching(message),
  });
});

test('pack --dry-run costs both methods, and says which suits the file', async () => {
  const lines = (count, longest) =>
    Array.from({ length: count }, (_, i) => 'x'.repeat(i === 5 ? longest : 9)).join('\n');
  const [small, wide, huge] = await Promise.all([
    run(['pack', 'cities.csv', '--dry-run', '--json']),
    run(['pack', file('wide.txt', lines(300, 20_000)), '--dry-run']),
    run(['pack', file('huge.txt', lines(5000, 1e6)), '--dry-run', '--compress', '--json']),
  ]);
  expect(JSON.parse(small.stdout)).toMatchObject({
    count: 2,
    replica: { buckets: 1, bucketBytes: 2048 },
    advice: { method: 'deck' },
  });
  expect(wide.stdout).toMatch(/at the receiver +282 kB +56\.3 kB +under 1 kB +20 kB\n/);
  expect(wide.stdout).toMatch(/between the servers +- +- +- +6\.01 MB\n/);
  expect(wide.stdout).toMatch(
    /\(line 6\) inflates every lookup.*\nAdvice .* as a replica.*\n +With one, offer a local copy/,
  );
  expect([huge.status, JSON.parse(huge.stdout)]).toMatchObject([
    4,
    { replica: { bucketBytes: 2048 }, advice: { method: 'replica' } },
  ]);
});

test('pack --dry-run says what one server moves, and advises it unless the records are too long', async () => {
  const keys = file('keys.txt', Array.from({ length: 60_000 }, (_, i) => `key ${i}`).join('\n'));
  const shelved = file('shelved.txt', `a\n${'x'.repeat(100_000)}`);
  const [many, shelf, long] = await Promise.all([
    run(['pack', keys, '--key', 'line', '--dry-run', '--json']),
    run(['pack', shelved, '--dry-run', '--json']),
    run(['pack', file('long.txt', 'x'.repeat(8e6)), '--dry-run']),
  ]);
  expect(long.stdout).toMatch(/at the receiver +- .*With one, offer a local copy. The records are too long/s);
  const { replica, advice } = JSON.parse(many.stdout);
  expect(advice.alone.retrieval).toBe('one-server');
  // Each byte of a row takes 16 KiB to prepare, and a row is at least a bucket.
  expect(replica.oneServer.memory.steady).toBeGreaterThan(replica.bytes + 2 ** 14 * replica.bucketBytes);

  for (const [source, options, { stdout }] of [
    [keys, { key: 'line' }, many],
    [shelved, {}, shelf],
  ]) {
    const table = await Replica.fromFile(source, { ...options, public: true });
    const sender = closing(await startSender({ tables: { table }, oneServer: ['table'] }));
    const receiver = closing(await connect({ sender: sender.url, oneServer: true }));
    await (options.key ? receiver.lookup('key 1') : receiver.get(0));
    const moved = receiver.stats.bytesSent + receiver.stats.bytesReceived;
    expect(Math.abs(moved - JSON.parse(stdout).replica.oneServer.lookup)).toBeLessThan(1000);
  }
});

test('ranges are previewed, costed, served and published, and a file of changes is refused', async () => {
  const nets = file('nets.csv', 'From;To;land\n10.0.0.0;10.0.0.9;NO\n2001:db8::;2001:db8::ff;PE\n');
  const flags = [nets, '--range', 'from, to', '--value', 'land'];
  const [preview, costed, byKey, sender] = await Promise.all([
    run(['pack', ...flags, '--preview']),
    run(['pack', ...flags, '--dry-run', '--json']),
    run(['pack', nets, '--key', 'from', '--dry-run', '--json']),
    serve(['sender', ...flags, '--one-server']),
    run(['publish', ...flags, ...into('nets')]),
  ]);
  expect(preview.stdout).toContain('"2001:db8::-2001:db8::ff" -> "PE"');
  const [ours, keyed] = [costed, byKey].map(({ stdout }) => JSON.parse(stdout).replica.lookup.computational);
  expect(ours).toBe(2 * keyed);

  const [got, again] = await Promise.all([
    run(['get', '--sender', sender.url, '--one-server', '2001:DB8::7', '10.0.0.10']),
    run(['publish', nets, ...into('nets')]),
  ]);
  expect([got.stdout, again.stdout]).toEqual(['PE\n\n', expect.stringMatching(/^Unchanged.*\nRecords +2,/)]);
  const changed = await run(['publish', '--changes', file('nets.jsonl', '{"delete":"10.0.0.0"}'), ...into('nets')]);
  expect(changed.stderr).toContain('ranges change only by publishing the whole file');
});
