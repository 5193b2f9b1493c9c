// Step 2 for a secret table: the sender evaluates RFC 9497's oblivious PRF on the blinded keys, with a proof.
import '../../../lookup/preloaded.js';
import type { Connection } from '../../../lookup/method.js';
import { equalVartime, wipe } from '../../../util/bytes.js';
import { pacer } from '../../../util/pace.js';
import type { Scope } from '../../../util/scope.js';
import { loadVoprfClient } from '../../../voprf/client.js';
import { PROOF_BYTES } from '../../../voprf/sizes.js';
import { inputOf, locate } from '../../format/entries.js';
import { HASH_BYTES, type Manifest } from '../../format/manifest.js';
import type { Access, Lookup, Retrieval, Table, Unlocked } from '../steps.js';
import { admit } from './admission.js';
import { blindsOfReceipt, RandomBlinds } from './blinds.js';

const opensAlike = (a: Manifest, b: Manifest): boolean =>
  equalVartime(a.publicKey, b.publicKey) && a.ignoreCase === b.ignoreCase;

export async function load(connection: Connection, needs: Retrieval['needs']): Promise<Access> {
  const { kernels, settings } = connection;
  const voprf = await loadVoprfClient(settings.backend);
  const randomBlinds = new RandomBlinds(kernels, connection.scope);

  async function hashKeys({ scope, query }: Lookup, manifest: Manifest): Promise<Uint8Array> {
    const [hashed, pause] = [new Uint8Array(query.count * HASH_BYTES), pacer()];
    for (let i = 0; i < query.count; i++, await pause()) {
      const input = inputOf(kernels, manifest, query.keys ? query.keys[i] : query.indices[i]);
      hashed.set(input, i * HASH_BYTES);
      wipe(input);
    }
    scope.defer(() => wipe(hashed));
    scope.check();
    return hashed;
  }

  async function unlock(attempt: Scope, lookup: Lookup, table: Table): Promise<Unlocked> {
    const { scope, query, options } = lookup;
    const { manifest } = table;
    options.onProgress?.({ phase: 'unlock', done: 0, total: query.padded });
    const hashedKeys = await hashKeys(lookup, manifest);
    const { inputs, blinds } = options.receipt
      ? await blindsOfReceipt(kernels, lookup, options.receipt, manifest.publicKey, hashedKeys)
      : randomBlinds.for(lookup, manifest.publicKey, hashedKeys);
    scope.check();
    const { blinded, verify } = voprf.blind(inputs, manifest.publicKey, blinds);

    const request = { table, count: query.padded, blinded, evaluationBytes: blinded.length + PROOF_BYTES };
    const { evaluation, admission } = await admit(connection, needs, attempt, request);

    // For a large batch, the proof and the unblinding each fill a task.
    const pause = pacer();
    const unblind = verify(evaluation.subarray(0, blinded.length), evaluation.subarray(blinded.length));
    await pause();
    const outputs = unblind();
    scope.defer(() => wipe(outputs));
    await pause();
    scope.check();
    return { manifest, outputs, admission };
  }

  return async (attempt, lookup, table) => {
    const earlier = lookup.unlocked;
    const stillGood = earlier && !earlier.admission.call && opensAlike(earlier.manifest, table.manifest);
    const unlocked = stillGood ? earlier : await unlock(attempt, lookup, table);
    lookup.unlocked = unlocked;

    const { secrets, positions } = locate(kernels, table.manifest, unlocked.outputs);
    lookup.scope.defer(() => [positions, ...secrets].map((secret) => wipe(secret)));
    return { table, secrets, positions, admission: unlocked.admission };
  };
}
