// Works out where a publisher stands, from a state and a folder of which either may have been set back or lost.
import { toHex } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Pointer } from '../format/files.js';
import type { Manifest } from '../format/manifest.js';
import type { SealingKey } from '../store/version.js';
import type { Written } from './folder.js';
import type { PublishOptions, Summary } from './options.js';
import type { State } from './state.js';

/** It is empty before the first publication, but for the key. */
export interface Standing {
  /** The latest pointer that the state or the folder knows. */
  pointer?: Pointer;
  /** Its version, unless that could not be read back. */
  written?: Written;
  /** Why it could not. */
  damage?: OtError;
  summary?: Summary;
  /** The salt or the table key in service, unless the state lacks it. */
  key?: SealingKey;
  /** Why the state may be out of date, and so may hold a key that was revoked. */
  doubt?: string;
}

/** Whether the folder shows a version that came after, or in place of, the one that is known. */
export const isAhead = (shown: Pointer | undefined, known: Pointer | undefined): boolean =>
  shown !== undefined && shown.version !== known?.version && shown.sequence >= (known?.sequence ?? 0);

const keyOf = ({ public: isPublic, publicKey }: Manifest, state: State): SealingKey | undefined =>
  isPublic ? { public: true, publicKey } : state.findTableKey(toHex(publicKey));

export async function findStanding(
  state: State,
  shown: Pointer | undefined,
  load: (pointer: Pointer) => Promise<Written>,
): Promise<Standing> {
  const recorded = shown && shown.version === state.next?.pointer.version ? state.next : state.last;
  const isBehind = isAhead(shown, recorded?.pointer);
  const pointer = isBehind ? shown : recorded?.pointer;
  const newestKey = state.tableKeys.findLast((key) => toHex(key.publicKey) !== state.waitingKey?.publicKey);
  if (!pointer) return { key: newestKey };

  const standing: Standing = { pointer, summary: recorded?.summary };
  try {
    standing.written = await load(pointer);
    const { manifest, metadata } = standing.written.version;
    standing.summary = { reading: {}, ...standing.summary, manifest, metadata };
  } catch (cause) {
    const message = `the last version cannot be read back, so publish the whole table: ${(cause as Error).message}`;
    standing.damage = new OtError('BAD_TABLE', message, undefined, { cause });
  }
  const { summary, written } = standing;
  if (summary && (isBehind || !written)) summary.cursor = undefined;
  if (written || !isBehind) standing.key = summary ? keyOf(summary.manifest, state) : newestKey;

  if (!standing.key) standing.doubt = 'the state lacks the table key that is in service, so it may be an old backup';
  else if (isBehind && !state.isUnmarked) {
    standing.doubt = 'the state is older than the folder: it is a backup, or another copy of the state has published';
  } else if (state.isCopy && shown?.version !== pointer.version) {
    standing.doubt = 'the state is a backup or a copy, and the folder cannot show that its table key was not revoked';
  }
  return standing;
}

/** A state in doubt goes on under a new table key, or under the one in service if the operator vouches for it. */
export function checkStanding({ doubt, key }: Standing, { force, newKey }: PublishOptions): void {
  if (!doubt || newKey || (force && key)) return;
  const otherwise = key
    ? 'set the force option if its key was never revoked'
    : 'copy table-keys.json from a sender into the state';
  const remedy = `Use the latest state, and no other. Failing that, publish the whole table with the newKey option, or ${otherwise}`;
  throw new OtError('BAD_TABLE', `${doubt}. ${remedy}`);
}

/** A table stays public unasked only if it is known to be so, since a later state may have made it secret. */
export function checkPublic({ pointer, summary, doubt }: Standing, options: PublishOptions): void {
  if (doubt && summary?.manifest.public && options.public === undefined) {
    throw new OtError('BAD_TABLE', `${doubt}. If the table is still public, say so with the public option`);
  }
  if (pointer && !summary && options.public && !options.force) {
    throw new OtError('BAD_TABLE', 'the last version may be secret. If it is to be public, set the force option');
  }
}
