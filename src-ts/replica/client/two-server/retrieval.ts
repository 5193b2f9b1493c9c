// Buckets from the sender and the helper, each of which sees only a random share of where they lie.
import type { Connection, Method } from '../../../lookup/method.js';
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
import { replicaMethod } from '../method.js';
import { type Checked, type Grant, NotYet, type Retrieval, type Round, type Steps } from '../steps.js';
import { HelperVersions } from './helper-versions.js';
import { loadQueries } from './query.js';

/** How far a round has been fetched. A large call goes in slices, and a new attempt goes on from the one that failed. */
interface Progress {
  slices: { positions: Uint32Array; answers: Uint8Array }[];
  /** A server that was busy is asked first, so that its refusals do not use up the pass at the other. */
  busy?: ServerRole;
  /** Where each server's answers arrive, if there are several slices. New arrays for each would outrun the collector. */
  room?: Record<ServerRole, Uint8Array>;
  /** A check uses the answers up, so it runs once. */
  checked?: Promise<Checked>;
}

/** The stripes that some pairs of a round lie in, so that a server scans no others. Off the shelf there are none. */
function stripesOf({ halves, positions }: Round, first: number, count: number) {
  const { stripes } = halves;
  if (!stripes) return { firstStripe: 0, stripes: 0 };
  const [firstStripe, last] = [first, first + count - 1].map((pair) =>
    Math.floor((pair * stripes) / (positions.length / 2)),
  );
  return { firstStripe, stripes: last - firstStripe + 1 };
}

async function load(connection: Connection, announcements: Announcements): Promise<Omit<Steps, 'access'>> {
  const queries = await loadQueries(connection.settings.backend);
  const { unconditional } = connection;
  const mode = unconditional ? 'unconditional' : 'computational';

  /** Sends each server fresh shares of a slice of the round's pairs, from `first` on, and keeps the XOR of their answers. */
  async function fetchSlice(attempt: Scope, grant: Grant, round: Round, first: number, { busy, room }: Progress) {
    const { halves } = round;
    const positions = round.positions.subarray(2 * first, 2 * (first + lookupsPerFetch(halves, mode)));
    const count = positions.length / 2;
    const shares = queries.split(halves, mode, positions);
    const [version, pass] = [fromHex(grant.table.info.version), grant.admission.pass as Uint8Array];
    const request = { version, pass, unconditional, count, ...stripesOf(round, first, count) };
    const answerOf = (role: ServerRole): Promise<Uint8Array> =>
      ask(connection[role], attempt, (call) =>
        exchange(call, { type: 'fetch', ...request, bytes: shares[role] }, count * answerBytes(halves), room?.[role]),
      );
    try {
      const early = busy && { [busy]: await answerOf(busy) };
      const answers = await Promise.all([early?.sender ?? answerOf('sender'), early?.helper ?? answerOf('helper')]);
      return { positions, answers: queries.combine(...answers) };
    } finally {
      wipe(shares.sender, shares.helper);
    }
  }

  async function check({ halves }: Round, { slices }: Progress): Promise<Checked> {
    const [pairs, pause] = [[] as Uint8Array[], pacer()];
    let allValid = true;
    for (const { positions, answers } of slices) {
      const { buckets, valid } = queries.check(halves, positions, answers, halves.roots);
      allValid &&= valid;
      for (let i = 0; i < positions.length / 2; i++) pairs.push(itemAt(buckets, i, 2 * halves.bucketBytes));
      await pause();
    }
    return { pairs, valid: allValid };
  }

  const fetch: Retrieval['fetch'] = async (attempt, grant, round) => {
    grant.progress ??= new Map();
    const progress = (grant.progress.get(round.halves) ?? { slices: [] }) as Progress;
    grant.progress.set(round.halves, progress);
    const [{ slices }, count] = [progress, round.positions.length / 2];
    const [step, before, pause] = [lookupsPerFetch(round.halves, mode), slices.length, pacer()];
    const newRoom = () => new Uint8Array(step * answerBytes(round.halves));
    progress.room = count > step ? { sender: newRoom(), helper: newRoom() } : undefined;
    try {
      for (let first = before * step; first < count; first += step, await pause()) {
        round.report(first);
        slices.push(await fetchSlice(attempt, grant, round, first, progress));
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
    progress.room = undefined;
    round.report(count);
    return () => {
      progress.checked ??= check(round, progress);
      return progress.checked;
    };
  };

  return {
    agreement: new ServedAgreement(connection, announcements, new HelperVersions(connection, announcements)),
    retrieval: { needs: 'pass', fetch },
  };
}

export const method = (connection: Connection): Promise<Method> => replicaMethod(connection, load);
