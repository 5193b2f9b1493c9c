import { root } from '../../scripts/build/files.js';
import { RECEIVER_BUDGET_BYTES, REPLICA_BUDGET_BYTES, receiverBundle } from '../support/bundle.js';
import { cost } from './measure.js';

export async function receiver() {
  const { gzipBytes, gzipBytesWith } = await receiverBundle(root);
  const row = (name, bytes, budget) =>
    cost({ name, unit: 'KB', ours: bytes / 1000, baseline: budget / 1000, against: 'its budget', atMost: 1 });
  return [
    row('Receiver with its WebAssembly, minified and gzipped', gzipBytes, RECEIVER_BUDGET_BYTES),
    row('The same in unconditional mode', gzipBytesWith('deck/pads'), RECEIVER_BUDGET_BYTES),
    row('The same with a replica', gzipBytesWith('replica/method', 'replica/two-servers'), REPLICA_BUDGET_BYTES),
    row('The same with a local copy', gzipBytesWith('replica/method', 'replica/local'), REPLICA_BUDGET_BYTES),
  ];
}
