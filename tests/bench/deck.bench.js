// The kernels of a lookup, chunk by chunk as the parties call them, each beside a plain copy of the same bytes.
import { loadDealerKernels } from '../../dist/kernels/generated/dealer.js';
import { fillRandom, randomBytes } from '../../dist/util/random.js';
import { cost, race, TIMED_BACKENDS } from './measure.js';

const CHUNK_BYTES = 256 * 1024;
const TAG_BYTES = 16;
const [padKey, tagKey, orderKey] = [randomBytes(32), randomBytes(16), randomBytes(32)];

async function besideCopy(backend, unit, items, copy, contestants) {
  const { copy: baseline, ...times } = await race({ copy, ...contestants }, { rounds: 4, sampleMs: 20 });
  const each = (ms) => (ms * 1e6) / items;
  return Object.entries(times).map(([name, ms]) =>
    cost({ name: `${name}, ${backend}`, unit, ours: each(ms), baseline: each(baseline), against: 'a plain copy' }),
  );
}

function feistelTables(kernels, n) {
  const tables = new Uint32Array(kernels.feistelWords(n));
  kernels.feistelTables(tables, tables.length, n, orderKey);
  return tables;
}

/** Dealing and filtering. Each call does the next chunk of the deck, so the table is read from main memory. */
async function streamed(n, rowBytes) {
  const entryBytes = rowBytes + TAG_BYTES;
  const count = Math.floor(CHUNK_BYTES / entryBytes);
  const rows = new Uint8Array(n * rowBytes).fill(1);
  const [chunk, indices] = [new Uint8Array(count * entryBytes), new Uint32Array(count)];
  let position = 0;
  const next = () => {
    position = position + 2 * count <= n ? position + count : 0;
    return position;
  };
  const copy = () => {
    const from = next() * rowBytes;
    chunk.set(rows.subarray(from, from + count * rowBytes));
  };
  const results = [];
  for (const backend of TIMED_BACKENDS) {
    const kernels = await loadDealerKernels(backend);
    const tables = feistelTables(kernels, n);
    const releases = [rows, tables].map(kernels.pin);
    const deal = (order) => () => {
      const first = next();
      order(first);
      kernels.deal(chunk, indices, count, first, rows, n, rowBytes, padKey, tagKey);
    };
    const feistel = (first) => kernels.feistelOrder(indices, count, first, tables, tables.length, n);
    const filter = (draws) => {
      const sorted = Uint32Array.from({ length: draws }, (_, i) => Math.floor((i * count) / draws));
      const kept = new Uint8Array((draws + 1) * entryBytes);
      return () => kernels.filter(kept, sorted, draws, 0, entryBytes, chunk, chunk.length, 0);
    };
    const contestants = {
      'Helix order and deal': deal((first) => kernels.helixOrder(indices, count, first, n, 0x1abcd)),
      'Feistel order and deal': deal(feistel),
      'Feistel order alone': () => feistel(next()),
      'filter, one draw': filter(1),
      'filter, one row in 16': filter(count >> 4),
    };
    results.push(...(await besideCopy(backend, 'ns/row', count, copy, contestants)));
    for (const release of releases) release();
  }
  return results;
}

export const narrowRows = () => streamed(2 ** 24, 16);

export const wideRows = () => streamed(2 ** 18, 500);

/** The work for each of many draws from a deck of 2^24 rows. */
async function drawn(count, rowBytes) {
  const [n, entryBytes] = [2 ** 24, rowBytes + TAG_BYTES];
  const words = () => new Uint32Array(count);
  const [positions, sorted, slots, scratch] = [words(), words(), words(), new Uint32Array(2 * count)];
  const indices = words().map((_, i) => i);
  const [entries, gathered] = [new Uint8Array(count * entryBytes), new Uint8Array(count * entryBytes)];
  const rows = fillRandom(new Uint8Array(count * rowBytes));
  const results = [];
  for (const backend of TIMED_BACKENDS) {
    const kernels = await loadDealerKernels(backend);
    const tables = feistelTables(kernels, n);
    kernels.deal(entries, indices, count, 0, rows, count, rowBytes, padKey, tagKey);
    const contestants = {
      'Feistel positions': () => kernels.feistelPositions(positions, indices, count, tables, tables.length, n),
      sort: () => kernels.sortDraws(sorted, slots, scratch, positions, count),
      gather: () => kernels.gather(gathered, slots, count, entries, count, entryBytes),
      open: () => {
        if (kernels.open(rows, entries, indices, indices, count, rowBytes, padKey, tagKey) < 0)
          throw new Error('bad tag');
      },
    };
    results.push(...(await besideCopy(backend, 'ns/draw', count, () => gathered.set(entries), contestants)));
  }
  return results;
}

export const narrowDraws = () => drawn(2 ** 20, 16);

export const wideDraws = () => drawn(2 ** 13, 500);
