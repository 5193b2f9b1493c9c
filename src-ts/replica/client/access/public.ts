// Step 2 for a public table: each key's secret is a salted hash, so the sender only admits the call, and learns its size.
import type { Connection } from '../../../lookup/method.js';
import { wipe } from '../../../util/bytes.js';
import { pacer } from '../../../util/pace.js';
import { randomBytes } from '../../../util/random.js';
import type { Scope } from '../../../util/scope.js';
import { inputOf, positionsOf, publicSecretOf } from '../../format/entries.js';
import { HASH_BYTES } from '../../format/manifest.js';
import type { Access, Admission, Lookup, Retrieval, Table } from '../steps.js';
import { admit } from './admission.js';

export async function load(connection: Connection, needs: Retrieval['needs']): Promise<Access> {
  const { kernels } = connection;
  /** A pass is good in every version, so a call that starts again is not charged again. */
  const passes = new WeakMap<Lookup, Admission>();

  async function secretsOf({ scope, query }: Lookup, { manifest }: Table): Promise<Uint8Array[]> {
    const [secrets, pause] = [[] as Uint8Array[], pacer()];
    for (let i = 0; i < query.padded; i++, await pause()) {
      // A filler is hashed like a key, so that the time before the request says little about how many there are.
      const key = i < query.count ? (query.keys ?? query.indices)[i] : randomBytes(HASH_BYTES);
      const input = inputOf(kernels, manifest, key);
      const secret = publicSecretOf(kernels, manifest.publicKey, input);
      wipe(input);
      scope.defer(() => wipe(secret));
      scope.check();
      secrets.push(secret);
    }
    return secrets;
  }

  async function admitted(attempt: Scope, lookup: Lookup, table: Table): Promise<Admission> {
    // A local copy has nothing more to ask of the sender.
    if (!needs) return {};
    const request = { table, count: lookup.query.padded, blinded: new Uint8Array(), evaluationBytes: 0 };
    const admission = passes.get(lookup) ?? (await admit(connection, needs, attempt, request)).admission;
    if (needs === 'pass') passes.set(lookup, admission);
    return admission;
  }

  return async (attempt, lookup, table) => {
    const secrets = await secretsOf(lookup, table);
    const positions = positionsOf(table.manifest, secrets);
    lookup.scope.defer(() => wipe(positions));
    return { table, secrets, positions, admission: await admitted(attempt, lookup, table) };
  };
}
