// The sender's half of two-server retrieval: an unlock earns a pass, and the fetches that follow show it.
import type { Secret } from '../../../server/secret.js';
import { concat, toHex } from '../../../util/bytes.js';
import { OtError } from '../../../util/errors.js';
import { versionGone } from '../requests.js';
import type { ServedRetrieval } from '../retrieval.js';
import type { Scans } from '../scans.js';
import { fetchServer } from './fetches.js';
import type { Passes } from './pass.js';

export function twoServerRetrieval(scans: Scans, passes: Passes, secret: Secret): ServedRetrieval {
  const serveFetch = fetchServer(scans, passes);
  return {
    readable({ versions }) {
      if (secret.shared) return versions;
      throw new OtError('UNSUPPORTED', 'this sender has no shared secret, and so no helper');
    },
    accept({ versions }, call, request) {
      const version = versions.find(toHex(request.version));
      if (!version) throw versionGone();
      return {
        version,
        async checkRoom(identity) {
          if (version.workers?.ready === false) throw new OtError('BUSY', 'a shard of the table has no worker');
          (await scans.scanner()).checkRoom(identity, request.count);
        },
        answer: (evaluation) =>
          call.write(concat([evaluation, passes.issue(versions.name, request.route, request.count)])),
      };
    },
    fetch: ({ versions }, call, request, identity) =>
      serveFetch(call, request, versions.find(toHex(request.version)), { identity }),
  };
}
