// Reads a folder as a table: each file is a record, and its relative path is its key.
import { createHash } from 'node:crypto';
import { type BigIntStats, constants } from 'node:fs';
import { lstat, open, readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join, relative, sep } from 'node:path';
import { onFile, settle } from '../files/disk.js';
import { OtError } from '../util/errors.js';
import type { Work } from '../util/work.js';
import { Collector, type Limits, type Origin } from './collector.js';
import { type FileOptions, refuseOptions } from './file-options.js';
import { checkLength, figure } from './limits.js';
import { TEXT_OPTIONS } from './option-names.js';
import { badFile } from './text.js';

const LEFT_OUT = {
  hidden: ['dot file or folder', 'dot files or folders'],
  link: ['link that leads to no file of the folder', 'links that lead to no file of the folder'],
  special: ['pipe, socket or device', 'pipes, sockets or devices'],
};

/** Links to folders that hold such links multiply the paths, so a few dozen could make the walk endless. */
const MAX_PATHS_TO_FOLDER = 100;
const CHANGED = 'changed while it was being read; try again once its files are written';

const MAX_KEY_FILE_BYTES = 2 ** 16;
/** The key files of sealed links, of the OPRF, of a table and of a publisher, and PEM's private keys. */
const KEY_FILES = [
  /^\s*([\da-f]{64}\s*){1,8}$/i,
  /^\s*\{.*"params":.*"key":\s*"[\da-f]{32}/s,
  /^\s*\{.*"keys":\s*\[\s*"[\da-f]{64}"/s,
  /^\s*\{.*"signingKey":\s*"[\da-f]{64}"/s,
  /^-----BEGIN [A-Z ]*PRIVATE KEY-----\s[\w+/=\s:,-]{60}/m,
];
/** A lone checksum looks like a key for sealed links, and only its name tells them apart. */
const CHECKSUM_NAME = /sha256|checksum|digest|hash/i;

interface File {
  /** Its path within the folder, with slashes on every system. */
  key: string;
  /** With no link in it. */
  path: string;
  stats: BigIntStats;
}

interface Listing {
  files: File[];
  leftOut: Record<keyof typeof LEFT_OUT, number>;
}

export const isFolder = async (path: string): Promise<boolean> =>
  (await stat(path).catch(() => undefined))?.isDirectory() ?? false;

/** Follows links in the part of a path that exists. */
const realPathOf = (path: string): Promise<string> =>
  realpath(path).catch(async () =>
    dirname(path) === path ? path : join(await realPathOf(dirname(path)), basename(path)),
  );

const isUnder = (path: string, folder: string): boolean => join(path, sep).startsWith(join(folder, sep));

/** Whether a path is a folder or lies in it, wherever their links lead. */
export const liesIn = async (path: string, folder: string): Promise<boolean> =>
  isUnder(await realPathOf(path), await realPathOf(folder));

async function list(folder: string, work?: Work): Promise<Listing> {
  const root = await realpath(folder);
  const listing: Listing = { files: [], leftOut: { hidden: 0, link: 0, special: 0 } };
  const visits = new Map<string, number>();

  /** Where a link leads, if that is a part of the table and not a folder that the walk is already in. */
  async function targetOf(link: string, walked: string[]): Promise<string | undefined> {
    const target = await realpath(link).catch(() => undefined);
    if (!target || !isUnder(target, root) || walked.some((each) => isUnder(each, target))) return undefined;
    const names = relative(root, target).split(sep);
    return names.some((name) => name.startsWith('.')) ? undefined : target;
  }

  async function walk(prefix: string, here: string, above: string[]): Promise<void> {
    const [walked, visit] = [[...above, here], (visits.get(here) ?? 0) + 1];
    if (visit > MAX_PATHS_TO_FOLDER) {
      throw badFile(`${JSON.stringify(relative(root, here))} has over ${MAX_PATHS_TO_FOLDER} paths through links`);
    }
    visits.set(here, visit);
    const entries = await onFile(prefix || '.', () => readdir(here, { withFileTypes: true }));
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const key = prefix + entry.name;
      if (entry.name.startsWith('.')) {
        listing.leftOut.hidden++;
        continue;
      }
      // Node puts this character in place of bytes that it cannot decode.
      if (entry.name.includes('\ufffd')) throw badFile(`the name ${JSON.stringify(key)} is not UTF-8: rename it`);
      const path = entry.isSymbolicLink() ? await targetOf(join(here, entry.name), walked) : join(here, entry.name);
      const stats = path && (await onFile(key, () => lstat(path, { bigint: true })));
      if (!stats) listing.leftOut.link++;
      else if (stats.isDirectory()) await walk(`${key}/`, path, walked);
      else if (stats.isFile()) listing.files.push({ key, path, stats });
      else listing.leftOut.special++;
      await work?.pause();
    }
  }

  await walk('', root, []);
  return listing;
}

function stampOf({ files }: Listing): string {
  const hash = createHash('sha256');
  for (const { key, stats } of files) hash.update(`${key}\0${stats.ino} ${stats.size} ${stats.ctimeNs}\0`);
  return hash.digest('hex');
}

/** Differs once a file of the table has been added, removed or written to. */
export const stampOfFolder = async (folder: string): Promise<string> => stampOf(await list(folder));

/** A file's name is its place in the input, as a line is a row's. */
class FolderCollector extends Collector {
  files: File[] = [];

  override originOf(position: number): Origin {
    return { position, file: this.files[position].key };
  }

  override describe(position: number): string {
    return JSON.stringify(this.files[position].key);
  }
}

/** Reads only the very file that was listed, whatever has since taken its place or that of a folder above it. */
async function readListed({ path, stats }: File): Promise<Buffer> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const { dev, ino, size } = await file.stat({ bigint: true });
    if (dev !== stats.dev || ino !== stats.ino || size !== stats.size) throw badFile(CHANGED);
    return await file.readFile();
  } finally {
    await file.close();
  }
}

function isKeyFile(key: string, bytes: Buffer): boolean {
  if (bytes.length > MAX_KEY_FILE_BYTES) return false;
  const text = bytes.toString();
  return KEY_FILES.slice(CHECKSUM_NAME.test(basename(key)) ? 1 : 0).some((form) => form.test(text));
}

function warnOf({ leftOut }: Listing, folder: string, options: FileOptions): void {
  const { onWarning = (message) => process.emitWarning(message, { code: 'HELIX_OT_TABLE' }) } = options;
  const counts = Object.entries(leftOut)
    .filter(([, count]) => count > 0)
    .map(([kind, count]) => `${figure(count)} ${LEFT_OUT[kind as keyof typeof LEFT_OUT][Number(count > 1)]}`);
  if (counts.length > 0) onWarning(`${folder}: left out ${counts.join(', and ')}`);
}

/**
 * @param limits Its `folderBytes` bounds all the files together.
 * @throws {@link OtError} `LIMIT` before anything is read, or `BAD_TABLE` for a key file or a folder that changes meanwhile.
 */
export async function collectFolder(
  folder: string,
  options: FileOptions,
  limits: Limits,
  work: Work,
): Promise<Collector> {
  refuseOptions(options, `key value ${TEXT_OPTIONS}`, "a folder's records are its files");
  if (options.duplicates === 'group') throw new TypeError("a folder's files cannot be grouped");
  const [listing, collector] = [await list(folder, work), new FolderCollector(limits, options)];
  const { files } = listing;
  collector.files = files;
  if (files.length === 0) throw badFile('has no files, apart from any dot files and links that lead out of it');
  for (const [i, { stats }] of files.entries()) {
    checkLength(Number(stats.size), collector.maxRecordBytes, () => `the file ${collector.describe(i)}`);
  }
  const total = files.reduce((sum, { stats }) => sum + Number(stats.size), 0);
  if (total > (limits.folderBytes ?? 0)) {
    const room = `a replica on this machine holds ${figure(limits.folderBytes ?? 0)}`;
    throw new OtError('LIMIT', `its files have ${figure(total)} bytes, and ${room}`);
  }
  const newest = files.reduce((a, b) => (a.stats.mtimeNs > b.stats.mtimeNs ? a : b));
  await settle(newest.stats, options.settleMs ?? 0, work);

  let done = 0;
  for (const file of files) {
    const { key } = file;
    const bytes = await onFile(key, () => readListed(file));
    if (isKeyFile(key, bytes))
      throw badFile(`${JSON.stringify(key)} looks like a secret key: move it out of the folder`);
    collector.add(bytes, key);
    done += bytes.length;
    await work.step('read', done, total);
  }
  if (stampOf(await list(folder, work)) !== stampOf(listing)) throw badFile(CHANGED);
  warnOf(listing, folder, options);
  return collector;
}
