// The sender's half of a local copy. The receiver has the buckets, so an unlock is all that a lookup asks for.
import { OtError } from '../../../util/errors.js';
import { versionGone } from '../requests.js';
import type { ServedRetrieval } from '../retrieval.js';
import type { CopyServer } from './copies.js';

/** @param offered The names of the replicas that may be copied. */
export function localCopyRetrieval(copier: CopyServer, offered: readonly string[]): ServedRetrieval {
  return {
    readable({ versions }) {
      if (offered.includes(versions.name)) return versions;
      throw new OtError('UNSUPPORTED', 'this sender offers no copies of that table');
    },
    accept({ versions }, call, { publicKey }) {
      // The copy may be older than any version that is served, and is good for as long as its table key is.
      const version = versions.withKey(publicKey);
      if (!version) throw versionGone();
      return { version, answer: (evaluation) => call.write(evaluation) };
    },
    read: (replica, call, request, client) => copier.serveRead(replica, call, request, client),
  };
}
