// Bar charts on a logarithmic scale. Each is a table, so its figures can be read without the bars.
import { element } from './dom.js';

export interface Bar {
  value: number;
  text: string;
  /** Drawn hatched, where a measured figure is solid. */
  computed?: boolean;
}

export interface Row {
  label: string;
  note?: string;
  tone: 'sender' | 'helper' | 'deck' | 'plain';
  /** One for each column. A string stands alone, with no bar. */
  cells: (Bar | string)[];
}

export interface Column {
  heading: string;
  /** The value of a bar with no length. */
  floor?: number;
  /** The value of a full bar. By default, the largest in the column. */
  ceiling?: number;
}

function header(scope: 'row' | 'col', ...children: (Node | string)[]): HTMLElement {
  return Object.assign(element('th', '', ...children), { scope });
}

function cell(bar: Bar | string, floor: number, ceiling: number): HTMLElement {
  if (typeof bar === 'string') return element('td', 'aside', bar);
  const decades = Math.max(1, Math.ceil(Math.log10(ceiling / floor)));
  const track = element('span', 'track', element('span', bar.computed ? 'bar computed' : 'bar'));
  track.style.setProperty('--decades', `${decades}`);
  track.style.setProperty('--share', `${bar.value && Math.max(0.01, Math.log10(bar.value / floor) / decades)}`);
  const origin = element('span', 'unseen', bar.computed ? ', computed' : ', measured');
  return element('td', '', element('span', 'figure', bar.text), origin, track);
}

export function chart(subject: string, columns: Column[], rows: Row[]): HTMLElement {
  const ceilings = columns.map(
    ({ ceiling }, i) => ceiling ?? Math.max(...rows.map(({ cells }) => (cells[i] as Bar).value ?? 0)),
  );
  const body = rows.map(({ label, note, tone, cells }) =>
    element(
      'tr',
      tone,
      header('row', label, note ? element('small', '', note) : ''),
      ...cells.map((bar, i) => cell(bar, columns[i].floor ?? 1, ceilings[i])),
    ),
  );
  const headings = [subject, ...columns.map(({ heading }) => heading)].map((text) => header('col', text));
  return element('table', 'chart', element('thead', '', element('tr', '', ...headings)), element('tbody', '', ...body));
}
