// Buckets from the sender and the helper, each of which sees only a random share of where they lie.
import type { Connection } from '../../../lookup/method.js';
import { Refusal, type ServerRole } from '../../../rpc/messages.js';
import { fromHex, wipe } from '../../../util/bytes.js';
import { OtError } from '../../../util/errors.js';
import { pacer } from '../../../util/pace.js';
import type { Scope } from '../../../util/scope.js';
import { lookupsPerFetch } from '../../format/calls.js';
import { answerBytes } from '../../format/shape.js';
import { itemAt } from '../../format/tree-hash.js';
import { ServedAgreement } from '../agreement.js';
import type { Announcements } from '../announcements.js';
import { ask, exchange } from '../calls.js';
import { type Grant, NotYet, type Retrieval, type Steps } from '../steps.js';
import { HelperVersions } from './helper-versions.js';
import { loadQueries } from './query.js';

/** How far a grant has been fetched. A large call goes in slices, and a new attempt goes on from the one that failed. */
interface Progress {
  slices: { positions: Uint32Array; answers: Uint8Array }[];
  /** A server that was busy is asked first, so that its refusals do not use up the pass at the other. */
  busy?: ServerRole;
}

export async function load(connection: Connection, announcements: Announcements): Promise<Omit<Steps, 'access'>> {
  const queries = await loadQueries(connection.settings.backend);
  const { unconditional } = connection;
  const mode = unconditional ? 'unconditional' : 'computational';
  const progressOf = new WeakMap<Grant, Progress>();

  /** Sends each server fresh shares of the positions, and gives the XOR of their answers. */
  async function fetchSlice(attempt: Scope, grant: Grant, positions: Uint32Array, busy?: ServerRole) {
    const { manifest, info } = grant.table;
    const count = positions.length / 2;
    const shares = queries.split(manifest, mode, positions);
    const request = { version: fromHex(info.version), pass: grant.admission.pass as Uint8Array, unconditional, count };
    const answerOf = (role: ServerRole): Promise<Uint8Array> =>
      ask(connection[role], attempt, (call) =>
        exchange(call, { type: 'fetch', ...request, bytes: shares[role] }, count * answerBytes(manifest)),
      );
    try {
      const early = busy && { [busy]: await answerOf(busy) };
      const answers = await Promise.all([early?.sender ?? answerOf('sender'), early?.helper ?? answerOf('helper')]);
      return queries.combine(...answers);
    } finally {
      wipe(shares.sender, shares.helper);
    }
  }

  const fetch: Retrieval['fetch'] = async (attempt, grant, report) => {
    const { manifest } = grant.table;
    const progress = progressOf.get(grant) ?? { slices: [] };
    progressOf.set(grant, progress);
    const { slices } = progress;
    const [step, before, pause] = [2 * lookupsPerFetch(manifest, mode), slices.length, pacer()];
    try {
      for (let first = before * step; first < grant.positions.length; first += step, await pause()) {
        report(first / 2);
        const positions = grant.positions.subarray(first, first + step);
        slices.push({ positions, answers: await fetchSlice(attempt, grant, positions, progress.busy) });
        progress.busy = undefined;
      }
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // Retries have used the pass up. An application would take `ALLOWANCE` to mean its quota.
      if (error.code === 'ALLOWANCE') throw new OtError('BUSY', error.message, error.party);
      if (error.code !== 'BUSY') throw error;
      progress.busy = error.party as ServerRole;
      throw new NotYet(error.message, error.party, slices.length > before);
    }
    report(grant.positions.length / 2);

    return async () => {
      const pairs: Uint8Array[] = [];
      // Each slice's answers are let go as its buckets are kept, so that a call holds them only once.
      for (let slice = slices.shift(); slice; slice = slices.shift(), await pause()) {
        const buckets = queries.verify(manifest, slice.positions, slice.answers, manifest.roots);
        for (let i = 0; i < slice.positions.length / 2; i++) pairs.push(itemAt(buckets, i, 2 * manifest.bucketBytes));
      }
      return pairs;
    };
  };

  return {
    agreement: new ServedAgreement(connection, announcements, new HelperVersions(connection, announcements)),
    retrieval: { needs: 'pass', fetch },
  };
}
