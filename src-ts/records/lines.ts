// Reads plain text, in which each line is a record and may be its own key.
import { isIP } from 'node:net';
import type { Collector } from './collector.js';
import { findColumn } from './columns.js';
import type { FileOptions } from './file-options.js';
import { forEachLine, type Text } from './text.js';
import type { Warnings } from './warnings.js';

/** The name of the one column. */
export const LINE_COLUMN = 'line';

/** Whether it has a comment after its text, or an address before it, as in a hosts file. */
function holdsMoreThanKey(content: string, comment = '#'): boolean {
  if (!/\S\s+\S/.test(content)) return false;
  const [first, ...rest] = content.trim().split(/\s+/);
  return isIP(first) !== 0 || (comment !== '' && rest.some((word) => word.startsWith(comment)));
}

export function readLines(text: Text, collector: Collector, options: FileOptions, warnings: Warnings): Promise<void> {
  const { key, value, comment, trim } = options;
  for (const name of [key, value]) if (typeof name === 'string') findColumn([LINE_COLUMN], name, 1);
  return forEachLine(text, (typed, line) => {
    const content = trim ? typed.trim() : typed;
    warnings.checkComment(content, line);
    warnings.checkSpace('its text', content, line);
    if (key !== undefined && holdsMoreThanKey(content, comment)) {
      warnings.once(
        'columns',
        `line ${line} seems to hold more than a key, but all of it is the key; to split lines at spaces, ` +
          'set the delimiter option to " " with the trim option, and the headerLine option to 0',
      );
    }
    collector.addPlain(value === false ? '' : content, content, line);
  });
}
