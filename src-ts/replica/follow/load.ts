// Turns published files into versions in memory. Nothing leaves here that was not hashed, there, to its manifest's roots.
import { totalmem } from 'node:os';
import { figure } from '../../records/limits.js';
import { equalVartime } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Scope } from '../../util/scope.js';
import type { MachineOptions } from '../build/tools.js';
import { bytesOfShape } from '../format/manifest.js';
import { changesOf, type Foundation, type History, type Step, wrongRoots } from '../store/history.js';
import { Draft, type Snapshot } from '../store/snapshot.js';
import type { Version } from '../store/version.js';

function verified({ version, manifest, manifestBytes }: Step, snapshot: Snapshot, metadata: Uint8Array): Version {
  if (!equalVartime(snapshot.roots, manifest.roots)) throw wrongRoots();
  return { version, manifest, manifestBytes, metadata, snapshot };
}

export async function loadWhole(
  history: History,
  head: Step,
  machine: MachineOptions,
  scope?: Scope,
): Promise<{ loaded: Version } & Foundation> {
  const bytes = bytesOfShape(head.manifest);
  if (bytes > Math.min(totalmem(), process.constrainedMemory() || Infinity)) {
    throw new OtError('LIMIT', `a replica of ${figure(bytes)} bytes does not fit in this machine's memory`);
  }
  const metadata = await history.metadata(head);
  const draft = await Draft.create(head.manifest, machine);
  const read = await history.download(head, (half, index, bucket) => draft.bucket(half, index).set(bucket));
  return { ...read, loaded: verified(head, await draft.seal(scope), metadata) };
}

export async function loadUpdate(history: History, held: Version, step: Step): Promise<Version> {
  const unchanged = equalVartime(held.manifest.metadataHash, step.manifest.metadataHash);
  const metadata = unchanged ? held.metadata : await history.metadata(step);
  const snapshot = await held.snapshot.update([...changesOf(step)]);
  const update = { from: held.version, positions: step.update?.positions ?? new Uint32Array() };
  return { ...verified(step, snapshot, metadata), update };
}
