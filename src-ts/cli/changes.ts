// Reads the file of `publish --changes`: JSON Lines of {"set": key, "value": record} and {"delete": key}.

import { canonicalText } from '../lookup/keys.js';
import type { FileOptions } from '../records/file-options.js';
import { isObject, memberAt } from '../records/json/members.js';
import { readFile } from '../replica/build/collect.js';
import type { Update } from '../replica/publish/publisher.js';
import { OtError } from '../util/errors.js';
import { Work } from '../util/work.js';

const FORMS = ['delete', 'set', 'set,value'];

/** Of several lines for one key, the last counts. `ignoreCase` is the table's rule, which says what one key is. */
export async function readChanges(path: string, ignoreCase: boolean, options: FileOptions): Promise<Update> {
  const work = new Work(options);
  const lines = await readFile(path, { ...options, format: 'jsonl' }, work);
  const records = new Map<string, string | undefined>();
  for (let i = 0; i < lines.records.count; i++) {
    const json = Buffer.from(lines.records.at(i)).toString();
    const change = JSON.parse(json);
    const { line = 0 } = lines.originOf(i);
    const refuse = (why: string) => new OtError('BAD_TABLE', `${path}: line ${line} ${why}`);
    if (!isObject(change) || !FORMS.includes(Object.keys(change).sort().join())) {
      throw refuse('is neither {"set": key, "value": record} nor {"delete": key}');
    }
    const key = memberAt(change, json, 'set' in change ? 'set' : 'delete', line);
    if (key.type !== 'string' && key.type !== 'number') throw refuse('has a key that is neither a string nor a number');
    const record = 'value' in change ? memberAt(change, json, 'value', line).text : '';
    if (/\p{Cs}/u.test(`${key.text} ${record}`)) throw refuse('has a lone surrogate');
    records.set(canonicalText(key.text, ignoreCase), 'set' in change ? record : undefined);
    await work.pause();
  }
  return {
    set: [...records].filter((entry): entry is [string, string] => entry[1] !== undefined),
    delete: [...records.keys()].filter((key) => records.get(key) === undefined),
  };
}
