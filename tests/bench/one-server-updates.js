// A receiver on WebAssembly looks keys up from one server while they are being updated, and checks every record. The
// publisher and the sender are processes of their own. The table is published once, as large-replica.js says.
//
//   node tests/bench/one-server-updates.js KEYS [UPDATES]
import assert from 'node:assert/strict';
import { randomInt } from 'node:crypto';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { connect, text } from 'helix-ot';
import { formatBytes } from '../../dist/cli/units.js';
import { keyOf, publishedLarge, recordOf } from './large-replica.js';
import { withParties } from './party.js';

const LOOKUPS_AT_REST = 30;
const CHANGED_KEYS = 10;
const POLL_MS = 100;
const GIVE_UP_MS = 300_000;

const [keys, updates = 10] = process.argv.slice(2).map(Number);
if (![keys, updates].every((count) => Number.isSafeInteger(count) && count > 0)) {
  throw new RangeError('give the number of keys, such as 1e7, and perhaps the number of updates');
}

/** What the updates so far have done, by the key's number. A key that was deleted has `undefined`. */
const changed = new Map();
const currentOf = (i) => (changed.has(i) ? changed.get(i) : i < keys ? recordOf(i) : undefined);
/** One in ten is absent. */
const anyKey = () => randomInt(Math.ceil(keys / 0.9));

function spread(times) {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share) => `${sorted[Math.floor(share * (sorted.length - 1))].toFixed(1)} ms`;
  return `median ${at(0.5)}, 90% within ${at(0.9)}, longest ${at(1)}, of ${times.length}`;
}

/** Looks a key up, and throws unless its record is as it was or as `pending` will make it. */
async function lookUp(receiver, times, i, pending = new Map()) {
  const start = performance.now();
  const record = await receiver.lookup(keyOf(i));
  times.push(performance.now() - start);
  if (!pending.has(i) || record !== pending.get(i)) assert.equal(record, currentOf(i));
  return record;
}

/** Deletes a key, changes some and adds one, and goes on looking up until the new one is served. */
async function update(receiver, publisher, times, number) {
  const added = 2 * keys + number;
  const pending = new Map([[randomInt(keys), undefined]]);
  for (const i of [...Array.from({ length: CHANGED_KEYS }, () => randomInt(keys)), added]) {
    pending.set(i, `${number}:${i}`.padStart(16, '+'));
  }
  const entries = Array.from(pending, ([i, record]) => [keyOf(i), record]);
  const start = performance.now();
  const published = publisher
    .call('update', {
      set: entries.filter(([, record]) => record),
      delete: entries.filter(([, record]) => !record).map(([key]) => key),
    })
    .then(() => performance.now() - start);
  do {
    assert.ok(performance.now() - start < GIVE_UP_MS, 'an update was not served');
    await lookUp(receiver, times, anyKey(), pending);
  } while ((await lookUp(receiver, times, added, pending)) === undefined);
  const servedMs = performance.now() - start;

  assert.deepEqual(await receiver.lookupMany(entries.map(([key]) => key)), [...pending.values()]);
  for (const [i, record] of pending) changed.set(i, record);
  return { publishedMs: await published, servedMs };
}

async function run(start, { name, source, state, publisherKey }) {
  const began = performance.now();
  const published = { source, publisherKey, tableKeyFile: join(state, 'table-keys.json'), pollMs: POLL_MS };
  const sender = await start('replicaSender', { published, oneServer: ['large'] });
  const receiver = await connect({
    sender: sender.url,
    oneServer: true,
    publisherKey,
    backend: 'wasm-simd',
    decode: text,
  });
  await lookUp(receiver, [], 0);
  const { count, rows, rowBytes } = receiver.info;
  console.log(
    `Table             ${count} keys, ${formatBytes(rows * rowBytes)}; the receiver is on ${receiver.backend}`,
  );
  console.log(`First answer      ${((performance.now() - began) / 1000).toFixed(1)} s after the sender began`);

  const [before, atRest] = [{ ...receiver.stats }, []];
  while (atRest.length < LOOKUPS_AT_REST) await lookUp(receiver, atRest, anyKey());
  const each = (way) => formatBytes((receiver.stats[way] - before[way]) / LOOKUPS_AT_REST);
  console.log(`A lookup          sends ${each('bytesSent')}, and receives ${each('bytesReceived')}`);
  console.log(`  at rest         ${spread(atRest)}`);
  const restingBytes = await sender.call('residentBytes');

  const publisher = await start('publisher', { name, folder: source, state });
  const [meanwhile, waits] = [[], []];
  while (waits.length < updates) waits.push(await update(receiver, publisher, meanwhile, waits.length));
  console.log(`  during updates  ${spread(meanwhile)}`);
  console.log(`An update         of ${CHANGED_KEYS + 2} keys, which the sender polls for every ${POLL_MS} ms`);
  console.log(`  is published    ${spread(waits.map(({ publishedMs }) => publishedMs))}`);
  console.log(`  is served       ${spread(waits.map(({ servedMs }) => servedMs))}`);
  const peakBytes = await sender.call('peakBytes');
  console.log(`Sender's memory   ${formatBytes(restingBytes)} at rest, and ${formatBytes(peakBytes)} at most`);
  console.log('Every record was right.');
  await receiver.close();
}

const original = await publishedLarge(keys);
const copy = await mkdtemp(join(tmpdir(), 'helix-ot-updates-'));
try {
  const [source, state] = [join(copy, 'public'), join(copy, 'private')];
  await cp(original.source, source, { recursive: true });
  await cp(original.state, state, { recursive: true });
  await withParties((start) => run(start, { ...original, source, state }));
} finally {
  await rm(copy, { recursive: true, force: true });
}
