// What the sender and the helper do alike: each scans a version for its shares of a receiver's positions.
import type { LookupCall, Message } from '../../../lookup/wire.js';
import { wipe } from '../../../util/bytes.js';
import { OtError } from '../../../util/errors.js';
import { lookupBytes, lookupsPerFetch } from '../../format/calls.js';
import { shareBytes } from '../../format/shape.js';
import { expectRequest, requestBytes, versionGone } from '../requests.js';
import type { Scans } from '../scans.js';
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

export function fetchServer({ memory, recorded, scanner }: Scans, passes: Passes): ServeFetch {
  return (call, { count, pass, unconditional, bytes }, version, { identity, route }) =>
    recorded(version?.manifest.name ?? '', count, async (): Promise<undefined> => {
      expectRequest(call);
      if (!version) throw versionGone();
      const { manifest, snapshot } = version;
      const mode = unconditional ? 'unconditional' : 'computational';
      const most = lookupsPerFetch(manifest, mode);
      if (count < 1 || count > most) throw new OtError('LIMIT', `a fetch takes from 1 to ${most} lookups`);
      const refund = passes.spend(manifest.name, pass, count, route);
      try {
        memory.reserve(call.scope, count * lookupBytes(manifest, mode), identity);
        const shares = await requestBytes(call, bytes, count * shareBytes(manifest, mode));
        const answers = await (await scanner()).answer(snapshot, mode, shares, identity, call.scope);
        wipe(shares);
        await call.write(answers);
      } catch (error) {
        // An overloaded server has scanned nothing, so the receiver may try again on the same pass.
        if (error instanceof OtError && error.code === 'BUSY') refund();
        throw error;
      }
    });
}
