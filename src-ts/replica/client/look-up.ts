// The receiver's part in a replica's lookups: unlock, fetch, open. Nothing sent here depends on what the buckets hold.

import type { Answer, Connection, Query } from '../../lookup/method.js';
import type { CallOptions } from '../../lookup/types.js';
import type { Message } from '../../lookup/wire.js';
import type { Link } from '../../rpc/link.js';
import { equalVartime, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { pacer } from '../../util/pace.js';
import { randomBytes } from '../../util/random.js';
import type { Scope } from '../../util/scope.js';
import { xof } from '../../util/xof.js';
import type { VoprfClient } from '../../voprf/client.js';
import { ELEMENT_BYTES, PROOF_BYTES } from '../../voprf/sizes.js';
import { exchange, isVersionGone, PASS_BYTES } from '../format/calls.js';
import { HASH_BYTES, inflate, inputOf, locate, type Manifest, openEntry } from '../format/manifest.js';
import type { Described } from './announcement.js';

/** How many versions one call tries, if the servers keep dropping the one that it uses. */
const MAX_VERSIONS = 3;
const BLIND_BYTES = 64;

/** Where a receiver gets buckets: from two servers, or from a copy of its own. */
export interface BucketSource {
  /** The version that the last call used, or that the next is known to. */
  readonly current: Described | undefined;
  hear(link: Link<Message>, announcement: Described | Message<'serving'>): void;
  agree(scope: Scope, onProgress: CallOptions['onProgress']): Promise<Described>;
  /** Each lookup's two buckets, verified. Throws `NOT_FOUND` if that version is no longer served. */
  fetch(
    scope: Scope,
    table: Described,
    positions: Uint32Array,
    pass: Uint8Array,
    report: (done: number) => void,
  ): Promise<Uint8Array[]>;
  /** A server has stopped serving a version that it had named. */
  forget(party: OtError['party'], version: string): void;
}

/** What the sender was paid for. It opens these keys in every version under the same table key. */
interface Unlocked {
  manifest: Manifest;
  outputs: Uint8Array;
  pass: Uint8Array;
}

export interface Lookup {
  connection: Connection;
  voprf: VoprfClient;
  buckets: BucketSource;
  /** Throws if the call cannot be made on this version. Otherwise gives its number of lookups, fillers included. */
  check(table: Described): number;
}

/** Fetches a call's records from one version. They can be read until the scope ends. */
export async function lookUp(lookup: Lookup, scope: Scope, query: Query, options: CallOptions): Promise<Answer> {
  const { connection, buckets, check } = lookup;
  const { onProgress } = options;
  let unlocked: Unlocked | undefined;
  for (let tries = 1; ; tries++) {
    const table = await buckets.agree(scope, onProgress);
    const { manifest, info } = table;
    const total = check(table);
    try {
      if (!unlocked || !opensAlike(unlocked.manifest, manifest)) {
        onProgress?.({ phase: 'unlock', done: 0, total });
        unlocked = await unlock(lookup, scope, manifest, query, total, options.receipt);
      }
      const { secrets, positions } = locate(connection.kernels, manifest, unlocked.outputs);
      scope.defer(() => [positions, ...secrets].map((secret) => wipe(secret)));

      const report = (done: number): void => onProgress?.({ phase: 'fetch', done, total });
      const pairs = await buckets.fetch(scope, table, positions, unlocked.pass, report);
      return answerOf(connection, scope, manifest, query.count, secrets, pairs);
    } catch (error) {
      if (!isVersionGone(error)) throw error;
      buckets.forget(error.party, info.version);
      if (tries === MAX_VERSIONS) throw new OtError('BUSY', 'the table is changing faster than it can be read');
    }
  }
}

const opensAlike = (a: Manifest, b: Manifest): boolean =>
  equalVartime(a.publicKey, b.publicKey) && a.ignoreCase === b.ignoreCase;

/** Has the sender evaluate the blinded keys, fillers too, and checks its proof. This is the step that is charged. */
async function unlock(
  { connection, voprf }: Lookup,
  scope: Scope,
  manifest: Manifest,
  query: Query,
  count: number,
  receipt: Uint8Array | undefined,
): Promise<Unlocked> {
  const { kernels, sender, route } = connection;
  const { publicKey } = manifest;
  const token = await connection.token(scope);
  let pause = pacer();
  const inputs = new Uint8Array(count * HASH_BYTES);
  const blinds = receipt && new Uint8Array(count * BLIND_BYTES);
  scope.defer(() => wipe(inputs, blinds));
  for (let i = 0; i < count; i++, await pause()) {
    const filler = (): Uint8Array =>
      receipt ? xof(kernels, HASH_BYTES, 'replica1/filler', receipt, i) : randomBytes(HASH_BYTES);
    const input =
      i < query.count ? inputOf(kernels, manifest, query.keys ? query.keys[i] : query.indices[i]) : filler();
    inputs.set(input, i * HASH_BYTES);
    wipe(input);
  }
  if (receipt && blinds) {
    // The hash of all the inputs is in every blind, so the sender can see a whole repeat but no overlap.
    const all = xof(kernels, HASH_BYTES, 'replica1/inputs', inputs);
    for (let i = 0; i < count; i++, await pause()) {
      blinds.set(xof(kernels, BLIND_BYTES, 'replica1/blind', receipt, publicKey, all, i), i * BLIND_BYTES);
    }
  }
  scope.check();
  const { blinded, verify } = voprf.blind(inputs, publicKey, blinds);

  // After a lost link the same inputs go again, and are not charged twice.
  const request = { type: 'unlock', publicKey, route, count, token, bytes: blinded } as const;
  const proofAt = count * ELEMENT_BYTES;
  const answer = await sender.withRetry(scope, async (attempt, link) =>
    exchange(await link(), attempt, request, proofAt + PROOF_BYTES + PASS_BYTES),
  );
  // For a large batch, the proof and the unblinding each fill a task. The wait for the sender does not count towards one.
  pause = pacer();
  const unblind = verify(answer.subarray(0, proofAt), answer.subarray(proofAt, -PASS_BYTES));
  await pause();
  const outputs = unblind();
  scope.defer(() => wipe(outputs));
  await pause();
  scope.check();
  return { manifest, outputs, pass: answer.slice(-PASS_BYTES) };
}

/** Opens buckets only now that all of them have been verified, and sends nothing more. */
function answerOf(
  { kernels }: Connection,
  scope: Scope,
  { kind, compressed }: Manifest,
  count: number,
  secrets: Uint8Array[],
  pairs: Uint8Array[],
): Answer {
  const records: (Uint8Array | undefined)[] = [];
  const pause = pacer();
  return {
    async arrival(wanted) {
      while (records.length < Math.min(wanted, count)) {
        await pause();
        scope.check();
        const record = openEntry(kernels, secrets[records.length], pairs[records.length]);
        if (!record && kind === 'indexed')
          throw new OtError('BAD_TABLE', 'the table has no record at an index', 'sender');
        records.push(record && compressed ? await inflate(record) : record);
      }
      return records.length;
    },
    record(rank) {
      scope.check();
      return records[rank];
    },
    close(closed) {
      scope.end();
      closed?.();
    },
  };
}
