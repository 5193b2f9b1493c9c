// The file that a table is saved in: a header, the rows, and the SHA-256 of both. docs/spec/saved-table.md has the layout.
import { createHash } from 'node:crypto';
import { figure } from '../../records/limits.js';
import { equalVartime, toHex, viewOf } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { FORMS, overheadOf, rowsFor, SALT_BYTES, type TableLayout, VERSION_BYTES } from '../format/layout.js';
import { allocateRows, type Contents } from './build.js';
import { MAX_ROW_BYTES, MAX_ROWS, MAX_TABLE_BYTES } from './limits.js';
import type { Padding } from './padding.js';

/** No UTF-8 text starts with the first byte. A copy made in text mode changes the CR LF, and so is noticed. */
const MAGIC = [0x89, 0x48, 0x58, 0x4f, 0x54, 0x0d, 0x0a, 0x00];
const FORMAT = 1;
const HEADER_BYTES = 96;
const CHECKSUM_BYTES = 32;
const CHUNK_BYTES = 2 ** 20;

/** Where each field of the header starts. */
const AT = {
  format: 8,
  form: 12,
  ignoreCase: 13,
  hasOutlier: 14,
  version: 16,
  salt: 32,
  count: 48,
  rows: 52,
  rowBytes: 56,
  typicalBytes: 60,
  share: 64,
  position: 72,
  line: 76,
  othersBytes: 80,
} as const;

/** Compares only the bytes before the line end, so that a truncated table, or one copied as text, is still known. */
export const looksSaved = (start: Uint8Array): boolean =>
  start.length > 0 && start.subarray(0, MAGIC.indexOf(0x0d)).every((byte, i) => byte === MAGIC[i]);

export const savedBytes = ({ rows, rowBytes }: TableLayout): number => HEADER_BYTES + rows * rowBytes + CHECKSUM_BYTES;

const damaged = (why: string) => new OtError('BAD_TABLE', `the saved table is ${why}`);

function encodeHeader({ layout, padding }: Pick<Contents, 'layout' | 'padding'>): Uint8Array {
  const header = new Uint8Array(HEADER_BYTES);
  const view = viewOf(header);
  const { outlier } = padding;
  header.set(MAGIC);
  view.setUint32(AT.format, FORMAT, true);
  header[AT.form] = FORMS.indexOf(layout.form);
  header[AT.ignoreCase] = Number(layout.ignoreCase);
  header[AT.hasOutlier] = Number(outlier !== undefined);
  header.set(layout.version, AT.version);
  header.set(layout.salt, AT.salt);
  for (const field of ['count', 'rows', 'rowBytes'] as const) view.setUint32(AT[field], layout[field], true);
  view.setUint32(AT.typicalBytes, padding.typicalBytes, true);
  view.setFloat64(AT.share, padding.share, true);
  for (const field of ['position', 'line', 'othersBytes'] as const) {
    view.setUint32(AT[field], outlier?.[field] ?? 0, true);
  }
  return header;
}

function isPossible({ form, salt, ignoreCase, count, rows, rowBytes }: TableLayout, padding: Padding): boolean {
  return (
    FORMS.includes(form) &&
    (form === 'keyed' || (!ignoreCase && !salt.some(Boolean))) &&
    count > 0 &&
    rows === rowsFor(form, count) &&
    rows <= MAX_ROWS &&
    rowBytes > 0 &&
    rowBytes <= MAX_ROW_BYTES &&
    rows * rowBytes <= MAX_TABLE_BYTES &&
    padding.typicalBytes <= padding.longestBytes &&
    padding.share >= 0 &&
    padding.share <= 1
  );
}

function decodeHeader(header: Uint8Array): Pick<Contents, 'layout' | 'padding'> {
  const word = (field: keyof typeof AT) => viewOf(header).getUint32(AT[field], true);
  if (!MAGIC.every((byte, i) => header[i] === byte)) throw damaged('damaged: was it copied as text?');
  if (word('format') !== FORMAT) {
    throw damaged(`in format ${word('format')}, and this release reads ${FORMAT}: it is damaged, or from a later one`);
  }
  const layout: TableLayout = {
    form: FORMS[header[AT.form]],
    version: header.slice(AT.version, AT.version + VERSION_BYTES),
    salt: header.slice(AT.salt, AT.salt + SALT_BYTES),
    ignoreCase: header[AT.ignoreCase] === 1,
    count: word('count'),
    rows: word('rows'),
    rowBytes: word('rowBytes'),
  };
  const padding: Padding = {
    share: viewOf(header).getFloat64(AT.share, true),
    typicalBytes: word('typicalBytes'),
    longestBytes: layout.rowBytes - overheadOf(layout.form),
  };
  if (header[AT.hasOutlier]) {
    padding.outlier = { position: word('position'), othersBytes: word('othersBytes') };
    if (word('line')) padding.outlier.line = word('line');
  }
  // Encoding it again rules out stray bits in the flags and the unused bytes.
  if (!isPossible(layout, padding) || !equalVartime(header, encodeHeader({ layout, padding }))) {
    throw damaged('damaged: its header describes no table');
  }
  return { layout, padding };
}

export function* encodeSaved(contents: Contents): Generator<Uint8Array> {
  const header = encodeHeader(contents);
  const hash = createHash('sha256').update(header);
  yield header;
  for (let at = 0; at < contents.bytes.length; at += CHUNK_BYTES) {
    const chunk = contents.bytes.subarray(at, at + CHUNK_BYTES);
    hash.update(chunk);
    yield chunk;
  }
  yield hash.digest();
}

/** `fileBytes` is zero if it is not known. */
export async function decodeSaved(chunks: AsyncIterator<Uint8Array>, fileBytes: number): Promise<Contents> {
  const hash = createHash('sha256');
  let rest: Uint8Array = new Uint8Array();
  const readInto = async (into: Uint8Array, hashed: boolean): Promise<Uint8Array> => {
    for (let at = 0; at < into.length; ) {
      if (rest.length === 0) {
        const next = await chunks.next();
        if (next.done) throw damaged('truncated');
        rest = next.value;
      }
      const piece = rest.subarray(0, into.length - at);
      if (hashed) hash.update(piece);
      into.set(piece, at);
      at += piece.length;
      rest = rest.subarray(piece.length);
    }
    return into;
  };

  const { layout, padding } = decodeHeader(await readInto(new Uint8Array(HEADER_BYTES), true));
  if (fileBytes > 0 && fileBytes < savedBytes(layout)) {
    throw damaged(`truncated: it has ${figure(fileBytes)} of ${figure(savedBytes(layout))} bytes`);
  }
  const bytes = await readInto(allocateRows(layout), true);
  const checksum = await readInto(new Uint8Array(CHECKSUM_BYTES), false);
  if (toHex(checksum) !== hash.digest('hex')) throw damaged('damaged: its checksum does not match');
  if (rest.length > 0 || !(await chunks.next()).done) throw damaged('damaged: it goes on past its checksum');
  return { layout, bytes, padding };
}
