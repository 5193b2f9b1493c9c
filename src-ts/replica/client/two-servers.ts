// Buckets from the sender and the helper, each of which sees only a random share of where they lie.

import type { Connection } from '../../lookup/method.js';
import type { Message } from '../../lookup/wire.js';
import type { Link } from '../../rpc/link.js';
import { wipe } from '../../util/bytes.js';
import { Deadline } from '../../util/deadline.js';
import { OtError } from '../../util/errors.js';
import { pacer } from '../../util/pace.js';
import type { Scope } from '../../util/scope.js';
import { bytesOfVersion, exchange, lookupsPerFetch } from '../format/calls.js';
import { answerBytes } from '../format/shape.js';
import { itemAt } from '../format/tree-hash.js';
import { Agreement } from './agreement.js';
import type { Described } from './announcement.js';
import type { BucketSource } from './look-up.js';
import { loadQueries, type Queries } from './query.js';

const FIRST_BACKOFF_MS = 20;
const MAX_BACKOFF_MS = 1000;

type Role = 'sender' | 'helper';

class TwoServers extends Agreement implements BucketSource {
  readonly #queries: Queries;

  constructor(connection: Connection, queries: Queries) {
    super(connection);
    this.#queries = queries;
  }

  fetch: BucketSource['fetch'] = (...call) => fetchFromServers(this.connection, this.#queries, ...call);
}

export const twoServers = async (connection: Connection): Promise<BucketSource> =>
  new TwoServers(connection, await loadQueries(connection.settings.backend));

async function fetchFromServers(
  connection: Connection,
  queries: Queries,
  scope: Scope,
  { manifest, info }: Described,
  positions: Uint32Array,
  pass: Uint8Array,
  report: (done: number) => void,
): Promise<Uint8Array[]> {
  const { sender, helper, unconditional, settings } = connection;
  const mode = unconditional ? 'unconditional' : 'computational';
  const version = bytesOfVersion(info.version);

  /** One attempt, with fresh shares. A server that was `busy` goes first, so its refusals do not use up the other's pass. */
  async function attempt(
    attempting: Scope,
    links: Record<Role, Link<Message>>,
    slice: Uint32Array,
    busy?: Role,
  ): Promise<Uint8Array> {
    const count = slice.length / 2;
    const shares = queries.split(manifest, mode, slice);
    const ask = (role: Role): Promise<Uint8Array> =>
      exchange(
        links[role],
        attempting,
        { type: 'fetch', version, pass, unconditional, count, bytes: shares[role] },
        count * answerBytes(manifest),
      );
    try {
      const first = busy && (await ask(busy));
      const answers = await Promise.all(
        (['sender', 'helper'] as const).map((role) => (role === busy && first) || ask(role)),
      );
      return queries.verify(manifest, slice, answers[0], answers[1], manifest.roots);
    } finally {
      wipe(shares.sender, shares.helper);
    }
  }

  async function fetchSlice(slice: Uint32Array): Promise<Uint8Array> {
    const giveUpAt = performance.now() + settings.timeoutMs;
    let busy: Role | undefined;
    for (let backoffMs = FIRST_BACKOFF_MS; ; backoffMs = Math.min(2 * backoffMs, MAX_BACKOFF_MS)) {
      try {
        return await sender.withRetry(scope, (outer, senderLink) =>
          helper.withRetry(outer, async (inner, helperLink) => {
            const links = await Promise.all([senderLink(), helperLink()]);
            return attempt(inner, { sender: links[0], helper: links[1] }, slice, busy);
          }),
        );
      } catch (error) {
        // The pass is used up, by retries. An application would take `ALLOWANCE` to mean its quota.
        if (error instanceof OtError && error.code === 'ALLOWANCE')
          throw new OtError('BUSY', error.message, error.party);
        const overloaded = error instanceof OtError && error.code === 'BUSY';
        if (!overloaded || performance.now() + backoffMs > giveUpAt) throw error;
        busy = error.party as Role;
        await scope.race(new Promise<void>((resume) => scope.defer(new Deadline(backoffMs, resume).cancel)));
      }
    }
  }

  const [pairs, step, pause] = [[] as Uint8Array[], 2 * lookupsPerFetch(manifest, mode), pacer()];
  for (let first = 0; first < positions.length; first += step, await pause()) {
    report(pairs.length);
    const slice = positions.subarray(first, first + step);
    const buckets = await fetchSlice(slice);
    for (let i = 0; i < slice.length / 2; i++) pairs.push(itemAt(buckets, i, 2 * manifest.bucketBytes));
  }
  report(pairs.length);
  return pairs;
}
