// The receiver's messages in a round of Ferret.
import { SILENT_CHECK_COTS, SILENT_SEED_LEN, type SilentKernels } from '../../kernels/generated/silent.js';
import { concat } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import { BLOCK, DIGEST, type Party } from '../party.js';
import { type Exchange, type LeavesOf, type Round, STEP_BYTES } from './round.js';

export function receiverExchange(party: Party, kernels: SilentKernels): Exchange {
  const { session, scheme } = party;
  // Both the check and the code need the leaves. With AES instructions, growing them twice is as quick as keeping them.
  const keepsLeaves = scheme.check !== 'none' && !['x86', 'neon'].includes(kernels.backend);
  const kept: Uint8Array[] = [];
  const roomFor = (step: number): Uint8Array => {
    kept[step] ??= session.hold(new Uint8Array(STEP_BYTES));
    return kept[step];
  };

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
    const grow: LeavesOf = (step) => {
      const part = (array: Uint8Array): Uint8Array => round.partOf(array, step);
      const [leaves, cots, keys] = [roomFor(keepsLeaves ? step : 0), part(round.treeCots), part(round.treeKeys)];
      kernels.silentReceiverTrees(leaves, part(corrections), cots, keys, depth, round.treesInStep);
      return leaves;
    };
    if (scheme.check === 'none') session.post(0);
    else await check(round, grow);
    return keepsLeaves ? roomFor : grow;
  };
}
