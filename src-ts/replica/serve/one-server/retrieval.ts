// The sender's half of one-server retrieval. It all happens on the unlock's own call, in the version that the call
// named: the evaluation and the masks go out, and then each slice of requests gets its bodies. A shelf follows in
// the same way, with a request for each lookup and stripe.
import { toHex } from '../../../util/bytes.js';
import { OtError } from '../../../util/errors.js';
import { lookupsPerSlice } from '../../format/calls.js';
import { rowLayoutOf } from '../../format/rows.js';
import { versionGone } from '../requests.js';
import type { ServedRetrieval } from '../retrieval.js';
import type { Scans } from '../scans.js';
import type { ServedReplica } from '../served.js';
import { type HeldHalves, PreparedVersions } from './prepared-versions.js';

/** A call keeps its version in memory, so it cannot last for ever. */
const LONGEST_CALL_MS = 300_000;

/** @param offered The names of the replicas that are answered with no helper. */
export function oneServerRetrieval(
  { memory, recorded, scanner }: Scans,
  offered: readonly string[],
  onRefusal: (table: string, error: OtError) => void,
): ServedRetrieval {
  const preparedOf = new WeakMap<ServedReplica, PreparedVersions>();

  function readable(replica: ServedReplica): PreparedVersions {
    if (!offered.includes(replica.versions.name)) {
      throw new OtError('UNSUPPORTED', 'this sender does not answer that table alone: it needs --one-server');
    }
    const prepared = preparedOf.get(replica);
    if (!prepared?.newest) throw new OtError('BUSY', 'the table is still being prepared for one server');
    return prepared;
  }

  return {
    readable,

    async prepare(replica) {
      const { versions, scope } = replica;
      if (!offered.includes(versions.name)) return;
      const prepared = new PreparedVersions(versions, await scanner());
      preparedOf.set(replica, prepared);
      scope.defer(() => prepared.close());
      // Whoever waits for the first version hears of its refusal.
      await prepared.ready.finally(() => prepared.onRefusal((error) => onRefusal(versions.name, error)));
    },

    isBehind: (replica, sequence) =>
      offered.includes(replica.versions.name) && (preparedOf.get(replica)?.newest?.manifest.sequence ?? -1) < sequence,

    accept(replica, call, request, { address }) {
      const [prepared, { count }, { scope }] = [readable(replica), request, call];
      const version = prepared.find(toHex(request.version));
      if (!version) throw versionGone();
      const { manifest } = version;
      const rounds = [{ layout: rowLayoutOf(manifest), count }];
      if (manifest.shelf) rounds.push({ layout: rowLayoutOf(manifest.shelf), count: count * manifest.shelf.stripes });
      /** For each round, from `checkRoom` on. */
      const heldHalves: HeldHalves[] = [];

      /** Only once the whole unlock has come, or a stranger could hold memory and delay updates by sending it slowly. */
      function checkRoom(identity: string): void {
        prepared.checkRoom(identity, count);
        const held = prepared.hold(toHex(request.version), scope);
        if (!held) throw versionGone();
        heldHalves.push(held, ...(held.shelf ? [held.shelf] : []));
        // The receiver may send the next slice while this one is answered.
        const roomFor = rounds.map(
          ({ layout, count }) =>
            Math.min(count, 2 * lookupsPerSlice(layout)) * (layout.requestBytes + layout.bodyBytes),
        );
        memory.reserve(scope, Math.max(...roomFor), address);
      }
      scope.endAfter(LONGEST_CALL_MS, () => new OtError('TIMEOUT', 'a call may take five minutes: ask for fewer keys'));

      async function answerRounds(identity: string): Promise<void> {
        for (const [round, { layout, count }] of rounds.entries()) {
          const { masks, answer } = heldHalves[round];
          await call.write(masks);
          for (let left = count, most = lookupsPerSlice(layout); left > 0; left -= most) {
            const requests = await call.read(Math.min(left, most) * layout.requestBytes);
            await call.write(await answer(requests, identity, scope));
          }
        }
      }

      return {
        version,
        followingBytes: rounds.reduce((sum, { layout, count }) => sum + count * layout.requestBytes, 0),
        checkRoom,
        async answer(evaluation, identity) {
          await call.write(evaluation);
          await recorded(version.manifest.name, count, () => answerRounds(identity));
        },
      };
    },
  };
}
