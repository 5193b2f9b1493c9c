// Reads the file of `publish --changes`: JSON Lines of {"set": key, "value": record} and {"delete": key}.
import { onFile, readFile } from '../files/disk.js';
import { canonicalText, MAX_KEY_BYTES } from '../lookup/keys.js';
import type { Records } from '../records/collector.js';
import { keyIn, wholeNumberIn } from '../records/file-keys.js';
import type { FileOptions } from '../records/file-options.js';
import { isObject, memberAt } from '../records/json/members.js';
import { compact, keyText, parseValue, wellFormed } from '../records/json/read.js';
import { checkLength, figure } from '../records/limits.js';
import { badFile, forEachLine, type Text, textIn } from '../records/text.js';
import { MAX_LONG_RECORD_BYTES } from '../replica/format/shelf.js';
import type { Update } from '../replica/publish/publisher.js';
import { OtError } from '../util/errors.js';
import { Work } from '../util/work.js';

/** The table's rules, which say what one key is. */
type Rules = Pick<Records, 'ignoreCase' | 'keyRule'>;

const FORMS = ['delete', 'set', 'set,value'];
/** Changes are held in memory as strings, unlike the rows of a whole table. */
const MAX_CHANGES = 1_000_000;
const MAX_CHARACTERS = 2 ** 28;

const tooLarge = (limit: string) =>
  new OtError('LIMIT', `a file of changes holds at most ${limit}; split it, or publish the whole table`);

async function* bounded(text: Text): Text {
  let length = 0;
  for await (const piece of text) {
    length += piece.length;
    if (length > MAX_CHARACTERS) throw tooLarge('256 MiB');
    yield piece;
  }
}

/** The record is undefined for a deletion. */
function changeIn(typed: string, line: number, { ignoreCase, keyRule }: Rules): [key: string, record?: string] {
  const [change, json] = [parseValue(typed, line), compact(typed)];
  if (!isObject(change) || !FORMS.includes(Object.keys(change).sort().join())) {
    throw badFile(`line ${line} is neither {"set": key, "value": record} nor {"delete": key}`);
  }
  const member = memberAt(change, json, 'set' in change ? 'set' : 'delete', line);
  const whole = keyRule === 'whole' && member.type === 'number' ? wholeNumberIn(member.text) : undefined;
  const key = canonicalText(whole ?? keyIn(keyText(member, line), keyRule, line), ignoreCase);
  if (key === '' && keyRule !== 'typed') throw badFile(`line ${line} has no key`);
  checkLength(Buffer.byteLength(key), MAX_KEY_BYTES, () => `the key at line ${line}`);
  if ('delete' in change) return [key];

  const record = 'value' in change ? wellFormed('value', memberAt(change, json, 'value', line).text, line) : '';
  checkLength(Buffer.byteLength(record), MAX_LONG_RECORD_BYTES, () => `the record at line ${line}`);
  return [key, record];
}

/** Of several lines for one key, the last counts. `lines` has the line of each record that is set. */
export function readChanges(path: string, rules: Rules, options: FileOptions): Promise<Update & { lines: number[] }> {
  return onFile(path, async () => {
    const records = new Map<string, { record?: string; line: number }>();
    let count = 0;
    await readFile(path, { work: new Work(options), settleMs: options.settleMs }, (input) =>
      forEachLine(bounded(textIn(input)), (typed, line) => {
        if (++count > MAX_CHANGES) throw tooLarge(`${figure(MAX_CHANGES)} changes`);
        const [key, record] = changeIn(typed, line, rules);
        records.set(key, { record, line });
      }),
    );
    if (count === 0) throw badFile('has no changes');
    const set = [...records].filter(([, { record }]) => record !== undefined);
    return {
      set: set.map(([key, { record }]) => [key, record as string] as const),
      delete: [...records.keys()].filter((key) => records.get(key)?.record === undefined),
      lines: set.map(([, { line }]) => line),
    };
  });
}
