// Reads plain text, in which each line is a record and may be its own key.
import { isIP } from 'node:net';
import { findColumn, LINE_COLUMN } from './columns.js';
import { endColumnOf, type FileOptions } from './file-options.js';
import type { FileRows } from './file-rows.js';
import { badFile, forEachLine, type Text } from './text.js';

/** Whether it has an address before its text, as in a hosts file, or a comment after it. */
function holdsMoreThanKey(content: string, comment?: string): boolean {
  if (!/\S\s+\S/.test(content)) return false;
  const [first, ...rest] = content.trim().split(/\s+/);
  return isIP(first) !== 0 || (!!comment && rest.some((word) => word.startsWith(comment)));
}

const isSpacedRange = (content: string, { range }: FileOptions): boolean =>
  range !== undefined && /^\s*\S+\s+-\s+\S+\s*$/.test(content);

export function readLines(text: Text, rows: FileRows, options: FileOptions): Promise<void> {
  const { key, value, comment, trim, format } = options;
  for (const name of [key, endColumnOf(options), value])
    if (typeof name === 'string') findColumn([LINE_COLUMN], name, 1);
  return forEachLine(text, (typed, line) => {
    const content = trim ? typed.trim() : typed;
    rows.checkNoComment(content, line);
    if (
      key !== undefined &&
      format === undefined &&
      !isSpacedRange(content, options) &&
      holdsMoreThanKey(content, comment)
    ) {
      throw badFile(
        `line ${line} seems to hold more than a key; to split lines at spaces, set the delimiter option to " " with ` +
          'the trim option, and the headerLine option to 0; if all of it is the key, set the format option to lines',
      );
    }
    rows.add({ line, record: value === false ? '' : content, isJson: false, key: content });
  });
}
