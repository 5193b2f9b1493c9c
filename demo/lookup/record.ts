// Records, as text.
import type { SenseRecord, WordRecord } from '../../src-ts/cli/demo/contract.js';
import { button, element } from '../common/dom.js';
import { plural, whole } from '../common/format.js';

/** Laying out a megabyte of text at once would freeze the page. */
const PAGE_CHARACTERS = 3000;

function entry(word: string, remark: string, definition: string): HTMLElement {
  const heading = element('p', 'headword', element('b', '', word), ' ', element('i', '', remark));
  const typeset = definition.replace(/`(.*?)'/g, '‘$1’');
  return element('div', 'record', heading, element('p', 'definition', typeset));
}

export function wordEntry(word: string, record: string): HTMLElement {
  const { definition, senses }: WordRecord = JSON.parse(record);
  return entry(word, senses === 1 ? 'its only sense' : `the first of ${plural(senses, 'sense')}`, definition);
}

export function senseEntry(record: string): HTMLElement {
  const { word, part, definition }: SenseRecord = JSON.parse(record);
  return entry(word, part, definition);
}

const isRow = (value: unknown): value is Record<string, string> =>
  value?.constructor === Object &&
  Object.keys(value).length > 0 &&
  Object.values(value).every((cell) => typeof cell === 'string');

/** The rows of text that a record holds, unless reading it as JSON would change it, as it does a long number. */
function rowsOf(record: string): Record<string, string>[] | undefined {
  try {
    const value: unknown = JSON.parse(record);
    const rows = [value].flat();
    return rows.length > 0 && rows.every(isRow) && JSON.stringify(value) === record ? rows : undefined;
  } catch {
    return undefined;
  }
}

function fields(row: Record<string, string>): HTMLElement {
  const pairs = Object.entries(row).flatMap(([name, cell]) => [element('dt', '', name), element('dd', '', cell)]);
  return element('dl', '', ...pairs);
}

function paged(record: string): HTMLElement {
  let shown = 0;
  const more = button('quiet', '', showMore);
  const view = element('div', 'record', more);
  function showMore(): void {
    let end = shown + PAGE_CHARACTERS;
    if ((record.codePointAt(end - 1) ?? 0) > 0xffff) end++;
    more.before(element('pre', '', record.slice(shown, end)));
    shown = end;
    if (shown >= record.length) more.remove();
    else more.textContent = `Show more (${whole(record.length - shown)} characters left)`;
  }
  showMore();
  return view;
}

export function fileEntry(record: string): HTMLElement {
  if (record === '') return element('p', 'record aside', 'This record is empty.');
  const rows = record.length <= PAGE_CHARACTERS ? rowsOf(record) : undefined;
  return rows ? element('div', 'record', ...rows.map(fields)) : paged(record);
}
