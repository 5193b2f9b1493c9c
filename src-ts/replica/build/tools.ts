// Loads what building a replica needs, and checks the options that every way of building takes.
import { type EntriesKernels, loadEntriesKernels } from '../../kernels/generated/entries.js';
import type { Backend, Background } from '../../kernels/kernels.js';
import { inBackground } from '../../kernels/node/background.js';
import { defaultThreads } from '../../kernels/node/threads.js';
import type { KeyOptions } from '../../lookup/keys.js';
import { checkInteger } from '../../util/arguments.js';
import type { WorkOptions } from '../../util/work.js';
import { loadVoprfServer, type VoprfServer } from '../../voprf/server.js';
import { encodeMetadata } from './metadata.js';

export interface MachineOptions {
  /** The fastest available, by default. */
  backend?: Backend;
  /** The most cores to use. By default all, as far as libuv's pool of `UV_THREADPOOL_SIZE` threads goes. */
  threads?: number;
}

export interface ReplicaOptions extends KeyOptions, WorkOptions, MachineOptions {
  /** Deflates each record on its own. Receivers inflate it unasked. */
  compress?: boolean;
  /** The records are no secret, so a lookup needs no unlock, and whoever has the replica can read any key's record. */
  public?: boolean;
  /** Public JSON of up to 48 KiB, such as prices. Receivers see it in `info.metadata`, and the version covers it. */
  metadata?: unknown;
}

/** The names of the options, for `checkOptions`. */
export const MACHINE_OPTIONS = 'backend threads';
export const BUILD_OPTIONS = 'compress public metadata signal onProgress';
export { FILE_OPTIONS, KEY_OPTIONS } from '../../records/option-names.js';

export interface Tools {
  kernels: EntriesKernels;
  /** The same kernels on libuv's threads, where the back end can use them. */
  background: Background<EntriesKernels> | EntriesKernels;
  voprf: VoprfServer;
  /** As the caller chose it, since each module has its own fastest. */
  backend: Backend | undefined;
  threads: number;
}

export async function loadTools({ backend, threads = defaultThreads('build') }: MachineOptions): Promise<Tools> {
  checkInteger('threads', threads, 1, 1024);
  const [kernels, voprf] = [await loadEntriesKernels(backend), await loadVoprfServer(backend)];
  return { kernels, background: inBackground(kernels) ?? kernels, voprf, backend, threads };
}

export function checkReplicaOptions({ compress = false, public: isPublic = false, metadata }: ReplicaOptions): {
  compressed: boolean;
  public: boolean;
  metadata: Uint8Array;
} {
  if (typeof compress !== 'boolean') throw new TypeError('compress must be a boolean');
  if (typeof isPublic !== 'boolean') throw new TypeError('public must be a boolean');
  return { compressed: compress, public: isPublic, metadata: encodeMetadata(metadata) };
}

/** Checks the status of a kernel that was given only what this code made. */
export function succeed(status: number): number {
  if (status < 0) throw new Error('a replica came out inconsistent: this is a fault in helix-ot, or in memory');
  return status;
}
