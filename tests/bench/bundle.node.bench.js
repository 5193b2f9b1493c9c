import { root } from '../../scripts/build/files.js';
import { PAGES, receiverBundle } from '../support/bundle.js';
import { cost } from './measure.js';

export async function receiver() {
  const pageWith = await receiverBundle(root);
  const row = (name, { onDemand, budget }) =>
    cost({
      name,
      unit: 'KB',
      ours: pageWith(onDemand).gzipBytes / 1000,
      baseline: budget / 1000,
      against: 'its budget',
      atMost: 1,
    });
  const { decks, ...others } = PAGES;
  return [
    row('A page of decks, with its WebAssembly, minified and gzipped', decks),
    row('The same in unconditional mode', { ...decks, onDemand: [...decks.onDemand, 'deck/client/pads'] }),
    ...Object.entries(others).map(([name, page]) => row(`The same with ${name}`, page)),
  ];
}
