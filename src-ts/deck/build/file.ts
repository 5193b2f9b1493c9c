// Opens a file that holds either text or a saved table, which is known by its first bytes, or for a replica a folder.

import { checkPath, type Input, onFile, readFile } from '../../files/disk.js';
import { BATCH } from '../../records/byte-list.js';
import { Collector, type Limits, type Records } from '../../records/collector.js';
import { settleDuplicates } from '../../records/duplicates.js';
import { checkFileOptions, type FileOptions, refuseOptions } from '../../records/file-options.js';
import { collectFolder, isFolder } from '../../records/folder.js';
import { TEXT_OPTIONS } from '../../records/option-names.js';
import { collectText } from '../../records/read.js';
import { badFile } from '../../records/text.js';
import type { Work } from '../../util/work.js';
import { recordOf } from '../format/framing.js';
import { build, type Contents } from './build.js';
import { TABLE_LIMITS } from './limits.js';
import { decodeSaved, looksSaved } from './saved.js';

const REBUILD = 'build it again from its source';

/** A saved table is not built again, so it must already be what the options ask for. */
async function readSaved({ chunks, size }: Input, options: FileOptions): Promise<Contents> {
  const { key, value, ignoreCase } = options;
  refuseOptions(options, `${TEXT_OPTIONS} duplicates`, 'the file is a saved table');
  const contents = await decodeSaved(chunks, size);
  if (key !== undefined && contents.layout.form !== 'keyed') throw badFile(`was saved without keys; ${REBUILD}`);
  if (ignoreCase !== undefined && ignoreCase !== contents.layout.ignoreCase) {
    throw badFile(`was saved ${ignoreCase ? 'without' : 'with'} ignoreCase; ${REBUILD}`);
  }
  // To ignore this option would serve whole records where the operator meant to serve less.
  if (value !== undefined && (value !== false || contents.padding.longestBytes > 0)) {
    throw badFile(`is a saved table, so its records cannot be cut down; leave the value option out, or ${REBUILD}`);
  }
  return contents;
}

/** Errors name the file, and that includes those of `finish`, which runs once the file is closed. */
export function openFile<T>(
  pathOrUrl: string | URL,
  options: FileOptions,
  limits: Limits,
  work: Work,
  finish: (read: Contents | Records) => Promise<T>,
): Promise<T> {
  const path = checkPath(pathOrUrl);
  checkFileOptions(options);
  return onFile(path, async () => {
    if (limits.folderBytes && (await isFolder(path))) {
      return finish(await settleDuplicates(await collectFolder(path, options, limits, work), work));
    }
    const read = await readFile<Contents | Collector>(path, { work, settleMs: options.settleMs }, (input) =>
      looksSaved(input.start) ? readSaved(input, options) : collectText(input, options, limits, work),
    );
    return finish(read instanceof Collector ? await settleDuplicates(read, work) : read);
  });
}

export function tableOfFile(path: string | URL, options: FileOptions, work: Work): Promise<Contents> {
  refuseOptions(options, 'range', 'only a replica can hold ranges');
  return openFile(path, options, TABLE_LIMITS, work, async (read) => ('layout' in read ? read : build(read, work)));
}

export async function recordsOfSaved({ layout, bytes }: Contents, limits: Limits, work: Work): Promise<Records> {
  if (layout.form === 'keyed') {
    throw badFile(
      'is a saved table with keys, which it does not store, so it can only be served as a deck; give its source file',
    );
  }
  const { rows, rowBytes } = layout;
  const collector = new Collector(limits);
  for (let row = 0; row < rows; row++) {
    collector.addPlain(recordOf(layout, bytes.subarray(row * rowBytes, (row + 1) * rowBytes)));
    if (row % BATCH === 0) await work.pause();
  }
  return settleDuplicates(collector, work);
}

/** The records of any file that `Table.fromFile` reads, for another method to serve. */
export function recordsOfFile(path: string | URL, options: FileOptions, limits: Limits, work: Work): Promise<Records> {
  return openFile(path, options, limits, work, async (read) =>
    'layout' in read ? recordsOfSaved(read, limits, work) : read,
  );
}
