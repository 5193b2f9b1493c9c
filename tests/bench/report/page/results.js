// Reads the sections' records: the benchmarks' rows, and our figure for each place in the papers' tables.
import { NATIVE } from '../../measure.js';
import { keyOf } from '../cells/cell.js';
import { PUBLISHED } from '../published.js';

export const PLACES = { native: 'Native', wasm: 'Node WebAssembly', chromium: 'Chromium' };
export const RUNTIMES = { node: 'Node', chromium: 'Chromium', firefox: 'Firefox' };

const WEBASSEMBLY_SUFFIX = /, (wasm-simd|Chromium|Firefox)$/;

/** Every benchmark's rows, each with its `section` and `runtime`. */
export const rowsOf = (records) =>
  records.flatMap(({ name, place, rows = [] }) => rows.map((row) => ({ ...row, section: name, runtime: place })));

export const isWebAssembly = ({ name }) => WEBASSEMBLY_SUFFIX.test(name);

export const capitalised = (name) => name.replace(/^(?!ristretto)./, (letter) => letter.toUpperCase());

/** Joins the rows that time the same work in different runtimes: `{ name, rows }`. */
export function byWork(rows) {
  const nameOf = ({ name }) => capitalised(name.replace(WEBASSEMBLY_SUFFIX, ''));
  return [...new Set(rows.map(nameOf))].map((name) => ({ name, rows: rows.filter((row) => nameOf(row) === name) }));
}

const CURVE_ROWS = {
  'X25519 key': ['one X25519 fixed base', 'X25519 fixed base, batched'],
  'X25519 shared secret': ['one X25519', 'X25519, batched'],
  'Ed25519 key': ['one Ed25519 key', 'Ed25519 key, batched'],
  Signing: ['one Ed25519 signature from a seed'],
  Verifying: ['one Ed25519 verification'],
};

/** The tables that the benchmarks already measure: the name of the benchmark's row, and its field if not `ours`. */
const FROM_BENCHMARKS = {
  curve: (row, column) => [CURVE_ROWS[column][row === 'One at a time' ? 0 : 1]],
  hashes(row, count) {
    if (row === 'SHA-256') return [`MMO, batch of ${count}`, 'baseline'];
    return [`${row === 'AES with its key schedule' ? 're-keyed AES' : row}, batch of ${count}`];
  },
  tree: (_, column) => ['GGM tree of 2^20 leaves on MMO', column === 'MMO' ? 'ours' : 'baseline'],
};

/** Gives `figure(table, row, column, place)`: a number, 'left out', 'failed', or undefined if nothing measured it. */
export function figuresOf(records) {
  const rows = rowsOf(records);
  return (table, row, column, place) => {
    if (table in FROM_BENCHMARKS) {
      const [name, field = 'ours'] = FROM_BENCHMARKS[table](row, column);
      const runtime = place === 'chromium' ? place : 'node';
      const title = `${name}, ${place === 'native' ? NATIVE : 'wasm-simd'}`;
      return rows.find((one) => one.runtime === runtime && one.name === title && !one.section.startsWith('peers/'))?.[
        field
      ];
    }
    const key = keyOf(table, row, column);
    return records.find((record) => record.place === place && record.figures?.[key] !== undefined)?.figures[key];
  };
}

/** A row of a paper's table: the paper's figures, then ours for each place. */
export const seriesOf = (figure, table, row) => [
  { label: 'Paper', values: PUBLISHED[table].rows[row], published: true },
  ...Object.entries(PLACES).map(([place, label]) => ({
    label,
    values: PUBLISHED[table].columns.map((column) => figure(table, row, column, place)),
  })),
];
