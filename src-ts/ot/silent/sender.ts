// The sender's messages in a round of Ferret.
import { SILENT_CHECK_COTS, SILENT_SEED_LEN, type SilentKernels } from '../../kernels/generated/silent.js';
import { fillRandom } from '../../util/random.js';
import { BLOCK, type Party } from '../party.js';
import type { Exchange, LeavesOf } from './round.js';
import { setOf } from './sets.js';

/** A sender keeps only the roots, and grows a tree again whenever it needs the leaves. A server has many senders. */
export function senderExchange(party: Party, kernels: SilentKernels): Exchange {
  const { session, scheme, delta } = party;
  const roomForRoots = session.hold(new Uint8Array(setOf(1).trees * BLOCK));

  return async (round) => {
    const { trees, depth } = round.set;
    const roots = fillRandom(roomForRoots.subarray(0, trees * BLOCK));
    const corrections = new Uint8Array(trees * depth * BLOCK);
    const grow: LeavesOf = (step, leaves) => {
      const part = (array: Uint8Array): Uint8Array => round.partOf(array, step);
      const [cots, keys] = [part(round.treeCots), part(round.treeKeys)];
      kernels.silentSenderTrees(leaves, part(corrections), cots, part(roots), delta, keys, depth, round.treesInStep);
      return leaves;
    };
    await round.eachStep(grow);
    session.postBytes(corrections);

    if (scheme.check === 'none') {
      await session.receive(0); // Without this receipt, a long stream would run ahead of its reader without bound.
      return grow;
    }
    const challenge = await session.receive(SILENT_SEED_LEN + BLOCK);
    const [seed, x] = [challenge.subarray(0, SILENT_SEED_LEN), challenge.subarray(SILENT_SEED_LEN)];
    // COT number i counts X^i times in the check, so adding delta to it wherever x has bit i adds x times delta.
    party.kernels.flatShift(round.checkCots, x, delta, SILENT_CHECK_COTS);
    session.postBytes(await round.checkDigest(grow, seed));
    return grow;
  };
}
