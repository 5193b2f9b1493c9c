// The switch above the first tab, which chooses the way in which it looks up.
import type { Site } from '../../src-ts/cli/demo/contract.js';
import { find } from '../common/dom.js';
import type { Method } from './lookup.worker.js';

const TERMS: Partial<Record<Method, string>> = {
  'one-server':
    'The sender alone answers, and cannot read your query. If it cheats, it can make lookups of chosen keys fail, and watch what you do next.',
  'two-server': 'The sender and the helper each answer half of your query, so they must not collude.',
  'local-copy': 'You download the whole table, locked. The sender then unlocks one record, and cannot tell which.',
  session: 'The sender deals the helper a shuffled deck for you to draw from, so they must not collude.',
};

export const chosenWay = (): Method => find<HTMLInputElement>('[name=way]:checked').value as Method;

/** Leaves the ways that are served, chooses the first, and returns them. WordNet's decks hold senses, and not words. */
export function setUpWays({ file, replica, deck }: Site): Method[] {
  const served = {
    'one-server': replica?.oneServerBytes,
    'two-server': replica,
    'local-copy': replica,
    session: file && deck,
  };
  const radioOf = (way: string): HTMLInputElement => find(`[name=way][value=${way}]`);
  for (const [way, table] of Object.entries(served)) if (!table) radioOf(way).parentElement?.remove();
  find<HTMLInputElement>('[name=way]').checked = true;

  const explain = (): void => find('#terms-way').replaceChildren(TERMS[chosenWay()] ?? '');
  find('#ways').addEventListener('change', explain);
  explain();
  return Object.entries(served).flatMap(([way, table]) => (table ? [way as Method] : []));
}
