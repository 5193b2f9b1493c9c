import { recordsOfFile } from '../../src-ts/deck/build/file.js';
import { TABLE_LIMITS } from '../../src-ts/deck/build/limits.js';
import { Work } from '../../src-ts/util/work.js';
import { scratch } from '../support/scratch.js';

export const textsIn = (list) => Array.from({ length: list.count }, (_, i) => Buffer.from(list.at(i)).toString());

/** Returns a function that writes a file and reads it back: its keys, records, their lines, and the warnings. */
export function reader() {
  const { write } = scratch();
  return async (name, content, options = {}) => {
    const warnings = [];
    const onWarning = (message) => warnings.push(message);
    const read = await recordsOfFile(write(name, content), { ...options, onWarning }, TABLE_LIMITS, new Work(options));
    const records = textsIn(read.records);
    const lines = records.map((_, i) => read.originOf(i).line);
    return { keys: read.keys && textsIn(read.keys), records, lines, warnings };
  };
}
