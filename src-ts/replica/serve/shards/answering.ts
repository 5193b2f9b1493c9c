// Lookups wait for the workers in the same queue as for a scan here, so they take turns fairly and share a message.
import { concat, wipe } from '../../../util/bytes.js';
import { answerBytes, type Mode, shareBytes } from '../../format/shape.js';
import { itemAt } from '../../format/tree-hash.js';
import type { Version, Workers } from '../../store/version.js';
import type { Answering } from '../scan.js';

/** Lookups share a message only if they have the same version and mode. */
const subjects = new WeakMap<Version, Record<Mode, object>>();

export function answeringThrough(
  workers: Workers,
  version: Version,
  mode: Mode,
): Answering<{ shares: Uint8Array; answers: Uint8Array }> {
  const { manifest } = version;
  const byMode = subjects.get(version) ?? { computational: {}, unconditional: {} };
  subjects.set(version, byMode);
  return {
    subject: byMode[mode],
    requestBytes: shareBytes(manifest, mode),
    answerBytes: answerBytes(manifest),
    room: workers.roomFor(manifest, mode),
    lookup: (shares, answers) => ({ shares, answers }),
    async pass(lookups) {
      const shares = concat(lookups.map((lookup) => lookup.shares));
      const all = await workers.answer(version, mode, shares).finally(() => wipe(shares));
      for (const [i, { answers }] of lookups.entries()) answers.set(itemAt(all, i, answers.length));
    },
  };
}
