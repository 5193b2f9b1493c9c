import { renameSync } from 'node:fs';
import { expect, test } from 'vitest';
import { publishing, texts } from '../replica/stored.js';
import { jsonLines, workspace } from './support.js';

const { path, file, start, run } = workspace();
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

  expect((await run([...whole, '--new-key'])).stdout).toContain('it has a new key');
  expect((await newest(changed)).manifest.publicKey).not.toEqual(version.manifest.publicKey);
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

test.each([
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
  expect(wide.stdout).toMatch(/between the servers +6\.01 MB +0 B\n +at the receiver +20 kB +80\.3 kB\n/);
  expect(wide.stdout).toMatch(/\(line 6\) inflates every lookup.*\nAdvice +serve it as a replica/);
  expect([huge.status, JSON.parse(huge.stdout)]).toMatchObject([
    4,
    { replica: { bucketBytes: 2048 }, advice: { method: 'replica' } },
  ]);
});
