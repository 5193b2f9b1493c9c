// The receiver's messages in a round of Ferret.
import { SILENT_CHECK_COTS, SILENT_SEED_LEN, type SilentKernels } from '../../kernels/generated/silent.js';
import { hasAesInstructions } from '../../kernels/kernels.js';
import { concat } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import { BLOCK, DIGEST, type Party } from '../party.js';
import { type Exchange, type LeavesOf, type Round, STEP_BYTES } from './round.js';

/**
 * Both the check and the code need the leaves. Keeping this many steps from one to the other takes 14 MB, and covers the
 * first round. Keeping all of a later one would take a page past 64 MB.
 */
const MAX_KEPT_STEPS = 85;

export function receiverExchange(party: Party, kernels: SilentKernels): Exchange {
  const { session, scheme } = party;
  // With AES instructions, growing a tree again is as quick as keeping it.
  const keptSteps = scheme.check === 'none' || hasAesInstructions(kernels) ? 0 : MAX_KEPT_STEPS;
  const kept = Array.from({ length: keptSteps }, () => session.hold(new Uint8Array(STEP_BYTES)));

  async function check(round: Round, grow: LeavesOf): Promise<void> {
    const [seed, x] = [randomBytes(SILENT_SEED_LEN), new Uint8Array(BLOCK)];
    kernels.silentAddChoices(x, round.checkCots, SILENT_CHECK_COTS);
    kernels.silentWeighHoles(x, round.treeCots, seed, round.set.depth, round.set.trees);
    session.postBytes(concat([seed, x]));
    const ours = session.hold(await round.checkDigest(grow, seed));
    const status = party.kernels.extCompare(ours, await session.receive(DIGEST), DIGEST);
    session.release(ours);
    if (status < 0) throw new OtError('PEER_CHEATED', "the sender's trees failed the consistency check", 'peer');
  }

  return async (round) => {
    const { trees, depth } = round.set;
    const corrections = await session.receive(trees * depth * BLOCK);
    const grow: LeavesOf = (step, room) => {
      const part = (array: Uint8Array): Uint8Array => round.partOf(array, step);
      const [leaves, cots, keys] = [kept[step] ?? room, part(round.treeCots), part(round.treeKeys)];
      kernels.silentReceiverTrees(leaves, part(corrections), cots, keys, depth, round.treesInStep);
      return leaves;
    };
    if (scheme.check === 'none') session.post(0);
    else await check(round, grow);
    return (step, room) => kept[step] ?? grow(step, room);
  };
}
