// The page's tables, in Markdown. Each is empty if nothing in it was measured.
import { PUBLISHED } from '../published.js';
import { byWork, capitalised, PLACES, RUNTIMES, seriesOf } from './results.js';

const LEFT_OUT = '–';

export const digits = (value, most = 3) =>
  value.toLocaleString('en-US', value >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: most });

/** Large powers of two and of ten are written as powers. */
export function columnName(column) {
  if (typeof column === 'string') return column;
  const [twos, tens] = [Math.log2(column), Math.log10(column)];
  if (column >= 4096 && Number.isInteger(twos)) return `2^${twos}`;
  return column >= 1e4 && Number.isInteger(tens) ? `10^${tens}` : digits(column);
}

/** The first `labels` columns are text, and the rest are figures. */
function markdown(head, lines, labels = 1) {
  if (lines.length === 0) return '';
  const rule = head.map((_, i) => (i < labels ? '---' : '--:'));
  return [head, rule, ...lines].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}

const bound = ({ target }) => target?.replace('>=', '≥').replace('<=', '≤') ?? '';

function verdict({ ratio, met, target }) {
  // A narrow miss gets more digits, so that it does not read as the target itself.
  const roundsToTarget = met === false && Number(ratio.toPrecision(3)) === Number(target.slice(3));
  const text = digits(ratio, roundsToTarget ? 5 : 3);
  return met === false ? `**${text} missed**` : text;
}

/** Ratios alone, with a column for each runtime. */
export function ratiosByRuntime(rows, runtimes = Object.keys(RUNTIMES)) {
  const targeted = rows.some((row) => row.target);
  const lines = byWork(rows).map((work) => [
    work.name,
    work.rows[0].against,
    ...(targeted ? [[...new Set(work.rows.map(bound))].join(' / ')] : []),
    ...runtimes.map((runtime) => {
      const row = work.rows.find((one) => one.runtime === runtime);
      return row ? verdict(row) : 'not run';
    }),
  ]);
  const head = ['Work', 'Against', ...(targeted ? ['Target'] : []), ...runtimes.map((runtime) => RUNTIMES[runtime])];
  return markdown(head, lines, 2);
}

/** Both sides of each ratio. */
export function comparisons(rows) {
  const lines = rows.map((row) => [
    capitalised(row.name),
    row.against,
    ...[row.ours, row.baseline].map((value) => `${digits(value)} ${row.unit}`),
    bound(row),
    verdict(row),
  ]);
  return markdown(['Work', 'Against', 'Ours', 'Baseline', 'Target', 'Ratio'], lines, 2);
}

function ourCell(value) {
  if (typeof value === 'number') return digits(value);
  return { 'left out': LEFT_OUT, failed: '**failed**' }[value] ?? '';
}

const isMeasured = ({ published, values }) => !published && values.some((value) => value !== undefined);

/** A paper's table, with our rows under each of its own. */
export function besidePaper(figure, table) {
  const { source, heading, unit, columns, rows } = PUBLISHED[table];
  const groups = Object.keys(rows).map((row) => [row, seriesOf(figure, table, row)]);
  if (!groups.some(([, series]) => series.some(isMeasured))) return '';
  const lines = groups.flatMap(([row, [paper, ...ours]]) => {
    const theirs = paper.values.map((value) => (value === null ? '' : `_${digits(value, 4)}_`));
    const measured = ours.filter(isMeasured).map(({ label, values }) => [label, ...values.map(ourCell)]);
    const all = [...(theirs.some(Boolean) ? [[`_Paper${unit ? `, ${unit}` : ''}_`, ...theirs]] : []), ...measured];
    return all.map((cells, i) => [i === 0 ? row : '', ...cells]);
  });
  const credit = `_Paper: ${source.work}; ${source.hardware}._`;
  return `${markdown([heading, '', ...columns.map(columnName)], lines, 2)}\n\n${credit}`;
}

/** How many times Helix's time our two-party protocols take for the same transfers, in the same process. */
export function besideHelix(figure) {
  const pairs = [
    ...['Naor-Pinkas', 'Chou-Orlandi', 'Masny-Rindal'].map((name) => [
      `${name}, 128 times 1 of 2`,
      ['besideBase', '1 of 2', name],
      ['transfers', 'Helix', 128],
    ]),
    ...[8, 128].map((n) => [`KK13, 50,000 times 1 of ${n}`, ['widths', 'KK13', n], ['widths', 'Helix', n]]),
  ];
  const lines = pairs.map(([name, other, helix]) => {
    const ratios = Object.keys(PLACES).map((place) => figure(...other, place) / figure(...helix, place));
    return [name, ...ratios.map((ratio) => (Number.isFinite(ratio) ? digits(ratio) : ''))];
  });
  const measured = lines.filter((line) => line.slice(1).some(Boolean));
  return markdown(["Our time, over our Helix's", ...Object.values(PLACES)], measured);
}
