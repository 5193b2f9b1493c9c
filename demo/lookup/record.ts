// Records, as text. Each says which key or number it answers.
import type { Query, SenseRecord, Site, WordRecord } from '../../src-ts/cli/demo/contract.js';
import { button, type Child, element } from '../common/dom.js';
import { plural } from '../common/format.js';
import { type Row, rowsOf } from './rows.js';

/** Laying out a megabyte of text at once would freeze the page, so this much is shown at a time. */
const PAGE_CHARACTERS = 3000;
const PAGE_CELLS = 100;

const headword = (word: string, remark: string): HTMLElement =>
  element('p', 'headword', element('b', '', element('bdi', '', word)), ' ', element('i', '', remark));

const typeset = (definition: string): string => definition.replace(/`(.*?)'/g, '‘$1’');

function wordEntry(word: string, record: string): Child[] {
  const parts = Object.entries(JSON.parse(record) as WordRecord);
  const lists = parts.flatMap(([part, definitions]) => [
    element('p', 'part', part),
    element('ol', '', ...definitions.map((definition) => element('li', 'definition', typeset(definition)))),
  ]);
  const count = parts.reduce((sum, [, definitions]) => sum + definitions.length, 0);
  const senses = Object.assign(element('div', 'senses', ...lists), { tabIndex: 0, role: 'group', ariaLabel: 'Senses' });
  return [headword(word, plural(count, 'sense')), senses];
}

function senseEntry(position: number, record: string): Child[] {
  const { word, part, definition }: SenseRecord = JSON.parse(record);
  return [headword(word, `${part}, sense ${position}`), element('p', 'definition', typeset(definition))];
}

/** Shows the first of `total` units, and a button for more. `show` adds those from `start`, and returns its end. */
function paged(view: HTMLElement, total: number, unit: string, show: (start: number) => number): Child[] {
  let shown = 0;
  const more = button('quiet more', '', showMore);
  function showMore(): void {
    shown = show(shown);
    more.textContent = `Show more (${plural(total - shown, unit)} left)`;
    if (shown < total) return;
    if (document.activeElement === more) Object.assign(view, { tabIndex: -1 }).focus({ preventScroll: true });
    more.remove();
  }
  showMore();
  return shown < total ? [view, more] : [view];
}

function longText(tag: 'pre' | 'div', text: string): Child[] {
  const view = element(tag, '');
  return paged(view, text.length, 'character', (start) => {
    let end = start + PAGE_CHARACTERS;
    if ((text.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    view.append(text.slice(start, end));
    return end;
  });
}

function table(rows: Row[]): Child[] {
  const cells = rows.flatMap((row) => row.map(([name, cell], column) => ({ name, cell, column })));
  const view = element('table', '');
  return paged(view, cells.length, 'cell', (start) => {
    for (const { name, cell, column } of cells.slice(start, start + PAGE_CELLS)) {
      if (column === 0) view.createTBody();
      const heading = Object.assign(element('th', '', name), { scope: 'row' });
      view.lastElementChild?.append(element('tr', '', heading, element('td', '', ...longText('div', cell))));
    }
    return start + PAGE_CELLS;
  });
}

function fileEntry(query: Query, record: string, hasRows: boolean): Child[] {
  const name = typeof query === 'string' ? query : `Record ${query}`;
  if (record === '') return [headword(name, 'is there, and its record is empty')];
  const rows = hasRows ? rowsOf(record) : undefined;
  const remark = rows && rows.length > 1 ? plural(rows.length, 'row') : '';
  return [headword(name, remark), ...(rows ? table(rows) : longText('pre', record))];
}

const absence = (query: Query): Child[] => [
  element('p', 'definition', 'Nothing is filed under “', element('bdi', '', `${query}`), '”.'),
  element('p', 'aside', 'Neither server can tell a miss from a hit.'),
];

export function entry({ file }: Site, query: Query, record: string | undefined): HTMLElement {
  const view = (parts: Child[]): HTMLElement => element('div', 'record', ...parts);
  if (record === undefined) return view(absence(query));
  if (file) return view(fileEntry(query, record, file.hasRows));
  return view(typeof query === 'string' ? wordEntry(query, record) : senseEntry(query, record));
}
