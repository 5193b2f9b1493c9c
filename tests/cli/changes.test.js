import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { readChanges } from '../../src-ts/cli/changes.js';
import { Publisher } from '../../src-ts/replica/publish/publisher.js';
import { refused } from '../table/support.js';
import { workspace } from './support.js';

const { path, file, run } = workspace();
const open = (name) => Publisher.open({ name, folder: path(`public/${name}`), state: path(`private/${name}`) });
const PRICES = file('prices.csv', 'sku,price\n A-1 ,5\n B-2 ,7\n');

test.each([
  ['trimmed', PRICES, { key: 'sku', trim: true }, '" A-1 "'],
  ['seen', PRICES, { key: 'sku' }, '"A-1\\u200b"'],
  ['typed', PRICES, { key: 'sku', trim: false }, '" A-1 "'],
  [
    'entries',
    new Map([
      [' A-1 ', '5'],
      ['B-2', '7'],
    ]),
    {},
    '" A-1 "',
  ],
  ['whole', file('whole.jsonl', '{"id":1.0}\n{"id":2.0}'), { key: 'id' }, '1.0'],
  ['fractions', file('fractions.jsonl', '{"id":1.0}\n{"id":2.5}'), { key: 'id' }, '1.0'],
])("a change's key follows the rule of a table of %s keys", async (name, source, options, key) => {
  const publisher = await open(name);
  await publisher.publish(source, options);
  await publisher.update({});
  await publisher.close();
  const places = ['--name', name, '--to', `public/${name}`, '--state', `private/${name}`];
  const { stdout } = await run(['publish', '--changes', file('c.jsonl', `{"delete": ${key}}`), ...places, '--json']);
  expect(JSON.parse(stdout).count).toBe(1);
});

test('a table goes from keys as seen to keys as typed only by force', async () => {
  const publisher = await open('forced');
  await publisher.publish(PRICES, { key: 'sku' });
  await refused(publisher.publish(PRICES, { trim: false }), 'BAD_TABLE', /space .* force/);
  expect((await publisher.publish(PRICES, { trim: false, force: true })).count).toBe(2);
  await publisher.close();
});

test.each([
  ['a long key', () => `{"set":"a"}\n{"delete":"${'é'.repeat(40_000)}"}`, 'the key at line 2'],
  ['a long record', () => `\n{"set":"a","value":"${'x'.repeat(2 ** 26 + 1)}"}`, 'the record at line 2'],
  ['too many changes', () => '{"set":"a"}\n'.repeat(1_000_001), '1,000,000 changes'],
])('%s is refused', (_, content, message) => {
  const changes = file('long.jsonl.gz', gzipSync(content()));
  return refused(readChanges(changes, { ignoreCase: false, keyRule: 'seen' }, {}), 'LIMIT', message);
});

test('too much text is refused', () => {
  const changes = file('blank.jsonl.gz', Buffer.concat(Array(257).fill(gzipSync('\n'.padStart(2 ** 20)))));
  return refused(readChanges(changes, { ignoreCase: false, keyRule: 'seen' }, {}), 'LIMIT', '256 MiB');
});
