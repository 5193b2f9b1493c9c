// What release 0.1 stored, in format 1, opens and goes on in format 2. That release wrote each of these fixtures.
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test, vi } from 'vitest';
import { Copy } from '../../src-ts/replica/client/local-copy/copy.js';
import { kernels, publishing, texts } from './stored.js';

const { path, write, newPlace, open, follow } = publishing();
const KEYS = ['OSLO', 'Lima', 'Bern', 'Rome'];

function released() {
  const place = { ...newPlace(), name: 'cities' };
  cpSync(fileURLToPath(new URL('fixtures/format-1', import.meta.url)), place.root, { recursive: true });
  const publisherKey = readFileSync(join(place.root, 'publisher-key.txt'), 'utf8').trim();
  const pointer = () => JSON.parse(readFileSync(join(place.folder, 'pointer.json'), 'utf8'));
  return { place, publisherKey, tableKeyFile: join(place.state, 'table-keys.json'), pointer };
}

test('a folder keeps its version, and an update in format 2 rests on its files', async () => {
  const old = released();
  const running = await follow(old);
  const { format, version, sequence } = old.pointer();
  expect([format, running.newest]).toMatchObject([1, { version, manifest: { publishedAt: sequence, public: false } }]);

  await (await open(old.place)).update({ set: [['Rome', 'Italy']] });
  await running.poll();
  expect([old.pointer().format, running.newest.update.from]).toEqual([2, version]);
  for (const { newest } of [running, await follow(old)]) {
    expect(await texts(newest, KEYS)).toEqual(['Norway', 'Peru', '', 'Italy']);
  }
});

test('its keys are not trimmed unasked when the table is published again', async () => {
  const old = released();
  const publisher = await open(old.place);
  const [file, columns] = [write('cities.csv', 'city,country\nOslo ,Norway\n'), { key: 'city', value: 'country' }];
  await expect(publisher.publish(file, columns)).rejects.toThrow('took as typed');
  await publisher.publish(file, { ...columns, trim: false });
  expect(await texts((await follow(old)).newest, ['Oslo ', 'Oslo'])).toEqual(['Norway', undefined]);
});

test("a follower's cache opens with no source, and takes updates", async () => {
  const old = released();
  const offline = { cache: join(old.place.root, 'cache'), source: path('gone') };
  const first = await follow(old, offline);
  expect(await texts(first.newest, KEYS)).toEqual(['Norway', 'Peru', '', undefined]);

  await (await open(old.place)).update({ delete: ['Lima'] });
  await (await follow(old, { cache: offline.cache })).close();
  expect(await texts((await follow(old, offline)).newest, KEYS)).toEqual(['Norway', undefined, '', undefined]);
});

test.each([
  ['its own version', () => {}, undefined],
  ['a later one', (publisher) => publisher.update({ set: [['Rome', 'Italy']] }), 'Italy'],
])("a receiver's stored copy gives %s with no download", async (_, change, rome) => {
  const old = released();
  const folder = join(old.place.root, 'copy-store', 'cities');
  const store = new Map(readdirSync(folder).map((name) => [`cities/${name}`, readFileSync(join(folder, name))]));
  await change(await open(old.place));
  const { key } = (await follow(old)).newest;
  const onProgress = vi.fn();
  for (const _visit of [1, 2]) {
    const copy = new Copy(kernels, { name: 'cities', store });
    const held = await copy.update(async (name) => readFileSync(join(old.place.folder, name)), { onProgress });
    expect(await texts({ ...held, key }, KEYS)).toEqual(['Norway', 'Peru', '', rome]);
    expect(`${Buffer.from(held.metadata)}`).toBe('{"price":5}');
  }
  expect(onProgress).not.toHaveBeenCalled();
});
