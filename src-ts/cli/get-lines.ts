// `get --stdin`: lookups for a program in another language, which writes a line of JSON and reads one back.
import { isUtf8 } from 'node:buffer';
import type { BatchOptions, Receiver } from '../lookup/types.js';
import type { OtError } from '../util/errors.js';
import { checkOptions } from '../util/options.js';
import { jsonLine, write } from './terminal.js';

const MAX_LINE_BYTES = 2 ** 24;
const NEWLINE = 10;
const WANTED = ['key', 'keys', 'index', 'indices'] as const;

/** One index is fetched by Helix OT, unless the options are a batch's. */
export async function fetchAll(table: Receiver<Uint8Array>, wanted: string[] | number[], options: BatchOptions) {
  if (table.info.kind === 'keyed') return table.lookupMany(wanted as string[], options);
  const single = wanted.length === 1 && options.padTo === undefined && options.allowance === undefined;
  return single ? [await table.get(wanted[0] as number, options)] : table.getMany(wanted as number[], options);
}

export function resultOf(bytes: Uint8Array | undefined): object {
  if (!bytes) return { found: false };
  const record = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  return { found: true, ...(isUtf8(record) ? { record: record.toString() } : { base64: record.toString('base64') }) };
}

/** Each line of standard input. One that is too long is not kept, and comes as undefined. */
async function* inputLines(): AsyncGenerator<Buffer | undefined> {
  let [parts, length] = [[] as Buffer[], 0];
  const line = (): Buffer | undefined => (length > MAX_LINE_BYTES ? undefined : Buffer.concat(parts));
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    for (let start = 0; start < chunk.length; ) {
      const end = chunk.indexOf(NEWLINE, start) + 1 || chunk.length;
      length += end - start;
      if (length <= MAX_LINE_BYTES) parts.push(chunk.subarray(start, end));
      start = end;
      if (chunk[end - 1] !== NEWLINE) break;
      yield line();
      [parts, length] = [[], 0];
    }
  }
  if (length > 0) yield line();
}

/** A failure does not quote the line, which holds a key. */
function parseRequest(line: Buffer | undefined): Record<string, unknown> {
  if (!line) throw new RangeError(`a line may have at most ${MAX_LINE_BYTES} bytes`);
  try {
    return JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(line)) ?? [];
  } catch {
    throw new TypeError('the line is not JSON in UTF-8');
  }
}

async function answerTo(table: Receiver<Uint8Array>, request: Record<string, unknown>, options: BatchOptions) {
  checkOptions('a line', request, `${WANTED.join(' ')} version`);
  const [one, many] = table.info.kind === 'keyed' ? WANTED.slice(0, 2) : WANTED.slice(2);
  const given = WANTED.filter((name) => name in request);
  const wanted = given[0] === one ? [request[one]] : request[many];
  if (given.length !== 1 || !Array.isArray(wanted)) throw new TypeError(`give "${one}", or "${many}" with a list`);
  const records = await fetchAll(table, wanted, { ...options, version: request.version as string | undefined });
  return given[0] === one ? resultOf(records[0]) : { results: records.map(resultOf) };
}

/** Every line gets one line back, in order. A failure is an answer too, and the next line is still served. */
export async function answerLines(table: Receiver<Uint8Array>, options: BatchOptions): Promise<void> {
  for await (const line of inputLines()) {
    let answer: object;
    try {
      answer = await answerTo(table, parseRequest(line), options);
    } catch (failure) {
      const { message, name, code = name, retryable = false, retryAfterMs } = failure as OtError;
      answer = { error: message, code, retryable, retryAfterMs };
    }
    await write(`${jsonLine(answer)}\n`);
  }
}
