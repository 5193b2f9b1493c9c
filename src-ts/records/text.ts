// Turns a file's bytes into text, and text into lines.
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { getEncoding } from 'encoding-sniffer/sniffer';
import type { Input } from '../files/disk.js';
import { OtError } from '../util/errors.js';
import { MAX_RECORD_BYTES } from './limits.js';

/** A file's text, in pieces. No piece ends between a CR and its LF. */
export type Text = AsyncIterable<string>;

export const LINE_END = /\r\n|\n|\r/g;

/** The most text that is read past, or held, in search of the rows. */
export const MAX_SPAN = 8 * MAX_RECORD_BYTES;
/** The most text that one record may span: the longest that a replica takes, with its layout and quotes. */
const MAX_RECORD_SPAN = 2 ** 26 + MAX_SPAN;

/** An ending that only the next piece can explain: half of a CR LF, or the Ctrl-Z with which DOS programs end a file. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: Ctrl-Z is a control character.
const UNDECIDED_END = /(\r|\x1a\r?\n?)$/;

/** These explain a file that proves not to be text. Some programs do give their text exports such names. */
const NOT_TEXT: [RegExp, string][] = [
  [/\.(xls[xmb]?|ods|numbers)$/i, 'is a workbook: export it as CSV'],
  [/\.parquet$/i, 'is a Parquet file: export it as CSV'],
  [/\.(sqlite3?|db3?)$/i, 'is a database, such as SQLite: export it as CSV'],
  [/\.(zip|7z|tar|tgz|bz2|xz|zst)(\.gz)?$/i, 'is an archive: unpack it first'],
];

export const badFile = (why: string): OtError => new OtError('BAD_TABLE', why);

export const countLineEnds = (text: string): number => text.match(LINE_END)?.length ?? 0;

export const isBlank = (text: string): boolean => !/\S/.test(text);

/** Advice for a line that starts as comments often do, or undefined for any other. */
export function commentAdvice(content: string, line: number): string | undefined {
  const marker = /^\s*(#|!|;|\/\/)/.exec(content)?.[1];
  return marker && `line ${line} looks like a comment; to leave such lines out, set the comment option to "${marker}"`;
}

/** Stops an unfinished record from growing without end. */
export function checkSpan(length: number, line: number, advice = ''): void {
  if (length <= MAX_RECORD_SPAN) return;
  throw new OtError('LIMIT', `the record at line ${line} is longer than any table takes, which is 64 MiB${advice}`);
}

async function* gunzip(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    // The loop throws whatever ends the pipeline, so its callback has nothing to do.
    for await (const chunk of pipeline(chunks, createGunzip(), () => {})) yield chunk;
  } catch (error) {
    if (!String((error as NodeJS.ErrnoException)?.code).startsWith('Z_')) throw error;
    throw badFile('is a gzip file that is damaged or cut short');
  }
}

/** A byte order mark decides the encoding, as it does in a browser. */
export async function* textIn({ path, start, chunks }: Input, encoding = 'utf-8'): Text {
  // A download is sometimes unpacked on the way and keeps its name, so it is the first bytes that count.
  const isGzip = start[0] === 0x1f && start[1] === 0x8b;
  if (isGzip && !/\.t?gz$/i.test(path)) throw badFile('is gzip: unpack it, or give it a name that ends in .gz');
  const notText = NOT_TEXT.find(([pattern]) => pattern.test(path))?.[1];
  const refusal = (why: string) =>
    badFile(notText ?? `${why}: save it as UTF-8, or set the encoding option, such as to windows-1252 or utf-16le`);

  let decoder = new TextDecoder(encoding, { fatal: true });
  function textOf(chunk?: Uint8Array): string {
    let text: string;
    try {
      text = decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw refusal(`is neither a saved table nor ${decoder.encoding} text`);
    }
    if (text.includes('\0')) throw refusal('has zero bytes, so it is binary or in another encoding');
    return text;
  }
  let held = '';
  let isFirst = true;
  for await (const chunk of isGzip ? gunzip(chunks) : chunks) {
    if (isFirst) {
      const label = getEncoding(chunk.subarray(0, 3), { transportLayerEncodingLabel: decoder.encoding });
      [decoder, isFirst] = [new TextDecoder(label, { fatal: true }), false];
    }
    const text = held + textOf(chunk);
    held = UNDECIDED_END.exec(text.slice(-3))?.[0] ?? '';
    yield text.slice(0, text.length - held.length);
  }
  yield held.replace('\x1a', '') + textOf();
}

/** Empties the lines that start with `marker`, after any indentation, so that the other lines keep their numbers. */
export async function* withoutComments(text: Text, marker: string): Text {
  // A line may be as long as the file, so only its start is held, until that shows whether it is a comment.
  let start = '';
  let isComment: boolean | undefined;
  for await (const piece of text) {
    let kept = '';
    for (const part of piece.match(/[^\r\n]+|[\r\n]+/g) ?? []) {
      if (part[0] === '\r' || part[0] === '\n') {
        kept += start + part;
        [start, isComment] = ['', undefined];
        continue;
      }
      start += part;
      const content = start.trimStart();
      if (isComment === undefined && content.length < marker.length && start.length < MAX_RECORD_BYTES) continue;
      isComment ??= content.startsWith(marker);
      if (!isComment) kept += start;
      start = '';
    }
    yield kept;
  }
  yield start;
}

/** Visits every line that is not blank. */
export async function forEachLine(text: Text, visit: (content: string, line: number) => void): Promise<void> {
  let line = 1;
  let open = '';
  for await (const piece of text) {
    const lines = piece.split(LINE_END);
    lines[0] = open + lines[0];
    open = lines.pop() as string;
    for (const content of lines) {
      if (!isBlank(content)) visit(content, line);
      line++;
    }
    checkSpan(open.length, line);
  }
  if (!isBlank(open)) visit(open, line);
}
