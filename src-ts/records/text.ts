// What the readers of text formats share.

import { OtError } from '../util/errors.js';
import { MAX_RECORD_BYTES } from './limits.js';

export type Text = AsyncIterable<string>;

/** A text file that is being read. */
export interface TextFile {
  text: Text;
  /** Tells the user of something that may have been misread. */
  warn(message: string): void;
}

export const LINE_END = /\r\n|\n|\r/g;

/** The most text that one record may span before its layout and quotes are taken out. */
const MAX_SPAN = 8 * MAX_RECORD_BYTES;

export const badFile = (why: string): OtError => new OtError('BAD_TABLE', why);

export const countLineEnds = (text: string): number => text.match(LINE_END)?.length ?? 0;

/** Stops an unfinished record from growing without end. */
export function checkSpan(length: number, line: number, advice = ''): void {
  if (length <= MAX_SPAN) return;
  throw new OtError('LIMIT', `the record at line ${line} is far past the limit of 1 MiB${advice}`);
}

/** No piece of the text ends between a CR and its LF. */
export async function* decode(chunks: AsyncIterable<Uint8Array>, decoder: TextDecoder): AsyncGenerator<string> {
  const advice = 'save it as UTF-8, or set the encoding option, such as to windows-1252 or utf-16le';
  const textOf = (chunk?: Uint8Array): string => {
    let text: string;
    try {
      text = decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw badFile(`is neither a saved table nor ${decoder.encoding} text: ${advice}`);
    }
    if (text.includes('\0')) throw badFile(`has zero bytes, so it is binary or in another encoding: ${advice}`);
    return text;
  };
  let held = '';
  for await (const chunk of chunks) {
    const text = held + textOf(chunk);
    held = text.endsWith('\r') ? '\r' : '';
    yield held ? text.slice(0, -1) : text;
  }
  yield held + textOf();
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
      if (/\S/.test(content)) visit(content, line);
      line++;
    }
    checkSpan(open.length, line);
  }
  if (/\S/.test(open)) visit(open, line);
}
