// What the sender and the helper do alike: each scans a version for its shares of a receiver's positions.
import type { LookupCall, Message } from '../../../lookup/wire.js';
import { wipe } from '../../../util/bytes.js';
import { OtError } from '../../../util/errors.js';
import { lookupBytes, lookupsPerFetch } from '../../format/calls.js';
import { shareBytes } from '../../format/shape.js';
import { spanOfStripes } from '../../format/shelf.js';
import type { Snapshot } from '../../store/snapshot.js';
import { expectRequest, requestBytes, versionGone } from '../requests.js';
import type { Scans } from '../scans.js';
import { answeringThrough } from '../shards/answering.js';
import type { Version } from '../versions.js';
import type { Passes } from './pass.js';

interface Asker {
  /** Whose turn this is in the queue. */
  identity: string;
  /** Of its link, at the helper. */
  route?: string;
}

export type ServeFetch = (
  call: LookupCall,
  request: Message<'fetch'>,
  version: Version | undefined,
  asker: Asker,
) => Promise<undefined>;

/** What a fetch has scanned: the buckets, or some stripes of the shelf. A pair lies in one stripe, so more are refused. */
function subjectOf({ snapshot }: Version, { count, firstStripe, stripes }: Message<'fetch'>) {
  const { shelf } = snapshot.shape;
  if (stripes === 0) return { snapshot };
  if (!shelf || firstStripe + stripes > shelf.stripes || stripes > count) {
    throw new OtError('BAD_MESSAGE', 'the fetch names stripes that it cannot be for');
  }
  const span = spanOfStripes(shelf, { first: firstStripe, count: stripes });
  return { snapshot: snapshot.shelf as Snapshot, shelf, span };
}

export function fetchServer({ memory, recorded, scanner }: Scans, passes: Passes): ServeFetch {
  return (call, request, version, { identity, route }) =>
    recorded(version?.manifest.name ?? '', request.count, async (): Promise<undefined> => {
      expectRequest(call);
      if (!version) throw versionGone();
      const { count, pass, unconditional, bytes } = request;
      const { snapshot, shelf, span } = subjectOf(version, request);
      const mode = unconditional ? 'unconditional' : 'computational';
      const { workers } = version;
      const shape = workers ? version.manifest : snapshot.shape;
      const most = lookupsPerFetch(shape, mode);
      if (count < 1 || count > most) throw new OtError('LIMIT', `a fetch takes from 1 to ${most} lookups`);
      const refund = passes.spend(version.manifest.name, pass, count, route, shelf?.stripes);
      try {
        memory.reserve(call.scope, count * lookupBytes(shape, mode), identity);
        const shares = await requestBytes(call, bytes, count * shareBytes(shape, mode));
        const answers = await (workers
          ? (await scanner()).submit(answeringThrough(workers, version, mode), shares, identity, call.scope)
          : (await scanner()).answer(snapshot, mode, shares, identity, call.scope, span));
        wipe(shares);
        await call.write(answers);
      } catch (error) {
        // An overloaded server has scanned nothing, so the receiver may try again on the same pass.
        if (error instanceof OtError && error.code === 'BUSY') refund();
        throw error;
      }
    });
}
