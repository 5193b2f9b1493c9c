// The page's charts, in SVG. Each paints its own background, so it reads on a page of either colour.
import { PUBLISHED } from '../published.js';
import { RUNTIMES, seriesOf } from './results.js';
import { columnName, digits } from './tables.js';

const WIDTH = 840;
const STYLE = `
svg { --paper: #fff; --ink: #1f2328; --grid: #d8dee4; --miss: #cf222e; --0: #6e7781; --1: #0969da; --2: #bc4c00; --3: #1a7f37; --4: #8250df }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #e6edf3; --grid: #30363d; --miss: #ff7b72; --0: #9198a1; --1: #58a6ff; --2: #f0883e; --3: #3fb950; --4: #d2a8ff }
}
text { font: 12px system-ui, sans-serif; fill: var(--ink) }
.title { font-size: 14px; font-weight: 600 }
.missed { fill: var(--miss); font-weight: 600 }`;

/** Series differ in shape as well as in colour. */
const SHAPES = [
  'm-2 -2h4v4h-4z',
  'm-4 0a4 4 0 1 0 8 0a4 4 0 1 0 -8 0',
  'm0 -5l5 5l-5 5l-5 -5z',
  'm0 -5l5 9h-10z',
  'm0 5l5 -9h-10z',
];

/** Node and Chromium look the same in every chart. */
const SERIES_OF = { node: 2, chromium: 3, firefox: 1 };

const escaped = (words) => words.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
const at = (x, y) => `${x.toFixed(1)} ${y.toFixed(1)}`;
const text = (x, y, words, anchor = 'start', kind = '') =>
  `<text transform="translate(${at(x, y)})" text-anchor="${anchor}" class="${kind}">${escaped(words)}</text>`;
const line = (points, colour, more = '') =>
  `<path d="M${points.map((point) => at(...point)).join('L')}" fill="none" style="stroke: var(--${colour})" ${more}/>`;
const marker = (x, y, series) => `<path d="M${at(x, y)}${SHAPES[series]}" style="fill: var(--${series})"/>`;

/** Maps values from `low` to `high` onto positions from `from` to `to`. */
const logScale = (low, high, from, to) => (value) =>
  from + ((to - from) * Math.log(value / low)) / Math.log(high / low);

/** The powers of `base` that span the values. */
function powersAround(values, base) {
  const exponents = values.map((value) => Math.log(value) / Math.log(base));
  const [low, high] = [Math.floor(Math.min(...exponents)), Math.floor(Math.max(...exponents)) + 1];
  return Array.from({ length: high - low + 1 }, (_, i) => base ** (low + i));
}

function chart(title, legend, height, parts) {
  const keys = legend.flatMap(([series, label], i) => [
    marker(22 + 170 * i, 46, series),
    text(32 + 170 * i, 50, label),
  ]);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" width="${WIDTH}" role="img">`,
    `<title>${escaped(title)}</title><style>${STYLE}</style>`,
    '<rect width="100%" height="100%" rx="6" style="fill: var(--paper)"/>',
    text(16, 26, title, 'start', 'title'),
    ...keys,
    ...parts,
    '</svg>\n',
  ].join('\n');
}

/** How far each work is past its target, in each runtime. */
export function marginChart(title, works) {
  if (works.length === 0) return undefined;
  const margin = ({ ratio, target }) => (ratio / Number(target.slice(3))) ** (target.startsWith('>') ? 1 : -1);
  const ticks = powersAround([0.9, 1, ...works.flatMap(({ rows }) => rows.map(margin))], 2);
  const [top, step] = [70, 20];
  const bottom = top + step * works.length;
  const x = logScale(ticks[0], ticks.at(-1), 340, WIDTH - 30);
  const grid = ticks.flatMap((tick) => [
    line(
      [top, bottom].map((y) => [x(tick), y]),
      tick === 1 ? 'ink' : 'grid',
    ),
    text(x(tick), bottom + 16, tick === 1 ? 'target' : `${digits(tick)}×`, 'middle'),
  ]);
  const marks = works.flatMap(({ name, rows }, i) => {
    const y = top + step * (i + 0.5);
    return [
      text(328, y + 4, name, 'end', rows.every(({ met }) => met) ? '' : 'missed'),
      line(
        [340, WIDTH - 30].map((end) => [end, y]),
        'grid',
        'stroke-dasharray="1 3"',
      ),
      ...rows.map((row) => marker(x(margin(row)), y, SERIES_OF[row.runtime])),
    ];
  });
  const legend = Object.entries(RUNTIMES).map(([runtime, label]) => [SERIES_OF[runtime], label]);
  return chart(title, legend, bottom + 30, [...grid, ...marks]);
}

/** Rows of the papers' tables side by side, on one scale. A panel is `[name, table, row]`. */
export function linesChart(title, figure, panels) {
  const isDrawn = (value) => typeof value === 'number' && value > 0;
  const series = panels.map(([, table, row]) => seriesOf(figure, table, row));
  if (!series.flat().some(({ published, values }) => !published && values.some(isDrawn))) return undefined;
  const ticks = powersAround(
    series.flat().flatMap(({ values }) => values.filter(isDrawn)),
    10,
  );
  const [top, bottom, width] = [90, 340, (WIDTH - 84) / panels.length];
  const y = logScale(ticks[0], ticks.at(-1), bottom, top);
  const parts = panels.flatMap(([name, table], panel) => {
    const { columns } = PUBLISHED[table];
    const [left, right] = [84 + width * panel, 84 + width * (panel + 1) - 56];
    const x = logScale(columns[0], columns.at(-1), left, right);
    const curves = series[panel].flatMap(({ values, published }, i) => {
      const points = values.flatMap((value, j) => (isDrawn(value) ? [[x(columns[j]), y(value)]] : []));
      if (points.length === 0) return [];
      const stroke = line(points, i, `stroke-width="1.5"${published ? ' stroke-dasharray="5 4"' : ''}`);
      return [stroke, ...points.map((point) => marker(...point, i))];
    });
    return [
      text((left + right) / 2, top - 10, name, 'middle'),
      ...ticks.map((tick) =>
        line(
          [left, right].map((end) => [end, y(tick)]),
          'grid',
        ),
      ),
      ...columns.map((column) => text(x(column), bottom + 18, columnName(column), 'middle')),
      ...curves,
    ];
  });
  const duration = (ms) =>
    ms >= 1000 ? `${digits(ms / 1000)} s` : ms >= 1 ? `${digits(ms)} ms` : `${digits(ms * 1000)} µs`;
  const scale = ticks.map((tick) => text(72, y(tick) + 4, duration(tick), 'end'));
  const legend = series[0].map(({ label, published }, i) => [i, published ? 'Paper, other hardware' : label]);
  return chart(title, legend, bottom + 32, [...scale, ...parts]);
}

/** OTs a second against the link's speed. A row has its `protocol`, its `megabits`, and `ours` in nanoseconds an OT. */
export function linkChart(title, rows) {
  if (rows.length === 0) return undefined;
  const distinct = (field) => [...new Set(rows.map((row) => row[field]))];
  const [protocols, speeds] = [distinct('protocol'), distinct('megabits')];
  const millions = ({ ours }) => 1000 / ours;
  const ticks = powersAround(rows.map(millions), 10);
  const [top, bottom, left, right] = [76, 360, 96, WIDTH - 56];
  const x = logScale(Math.min(...speeds), Math.max(...speeds), left, right);
  const y = logScale(ticks[0], ticks.at(-1), bottom, top);
  const scale = ticks.flatMap((tick) => [
    line(
      [left, right].map((end) => [end, y(tick)]),
      'grid',
    ),
    text(left - 12, y(tick) + 4, `${digits(tick)} million`, 'end'),
  ]);
  const labels = speeds.map((speed) => text(x(speed), bottom + 18, `${digits(speed)} Mbit/s`, 'middle'));
  const curves = protocols.flatMap((protocol, i) => {
    const points = rows.filter((row) => row.protocol === protocol).map((row) => [x(row.megabits), y(millions(row))]);
    return [line(points, i, 'stroke-width="1.5"'), ...points.map((point) => marker(...point, i))];
  });
  return chart(title, [...protocols.entries()], bottom + 32, [...scale, ...labels, ...curves]);
}
