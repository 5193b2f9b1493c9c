import { root } from '../../scripts/build/files.js';
import { RECEIVER_BUDGET_BYTES, receiverBundle } from '../support/bundle.js';
import { cost } from './measure.js';

export async function receiver() {
  const { gzipBytes } = await receiverBundle(root);
  return [
    cost({
      name: 'Receiver with its WebAssembly, minified and gzipped',
      unit: 'KB',
      ours: gzipBytes / 1000,
      baseline: RECEIVER_BUDGET_BYTES / 1000,
      against: 'its budget',
      atMost: 1,
    }),
  ];
}
