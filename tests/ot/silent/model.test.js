import { describe, expect, test, vi } from 'vitest';
import { PATHS } from '../../support/aes-model.js';
import { hex, seeded } from '../../support/bytes.js';
import { reseed } from '../../support/fixed-random.js';
import { range } from '../../support/range.js';
import { bitOf, parties } from '../extension/support.js';
import { Model } from './model.js';
import { FIRST_ROUND, LATER_ROUND, setOf } from './small-sets.js';
import { start } from './watched-source.js';

vi.mock('../../../src-ts/util/random.js', () => import('../../support/fixed-random.js'));
vi.mock('../../../src-ts/ot/source.js', async (real) => (await import('./watched-source.js')).watching(await real()));
vi.mock('../../../src-ts/ot/silent/sets.js', async (real) => ({
  ...(await real()),
  ...(await import('./small-sets.js')),
}));

/** They end inside a round, at its very end, and in the round after next. */
const CALLS = [
  ['random', 9, false],
  ['correlated', FIRST_ROUND - 9, true],
  ['random', 1, true],
  ['random', LATER_ROUND + 20, false],
];

// The js back end takes seconds to set up. Its kernels meet the model in kernels.test.js.
describe.each(PATHS.filter(([name]) => name !== 'js'))('on %s', (name, backend, within) => {
  test.each(name === PATHS[0][0] ? ['malicious', 'semi-honest'] : ['malicious'])(
    '%s parties send and output what the model does',
    (security) =>
      within(async () => {
        const { sender, receiver, log } = await parties({ silent: true, security, backend });
        let before;
        start.onStart = () => {
          reseed('rounds');
          before = log.length;
        };
        const draw = seeded('choices');
        let model;
        for (const [kind, count, chooses] of CALLS) {
          const choices = chooses ? draw(Math.ceil(count / 8)) : undefined;
          const outputs = await Promise.all([
            sender[kind](count),
            kind === 'random' ? receiver.random(count, { choices }) : receiver.correlated(choices, count),
          ]);
          model ??= new Model({ ...start, setOf, malicious: security === 'malicious', random: seeded('rounds') });
          const expected = model.call(kind, count, choices && range(count).map((i) => bitOf(choices, i)));
          expect(outputs).toEqual([expected.sender, expected.receiver]);
        }
        for (const role of ['sender', 'receiver']) {
          const bodies = log
            .slice(before)
            .flatMap(({ from, message }) => (from === role ? hex(message.subarray(4)) : []));
          expect(bodies).toEqual(model.sent[role].map(hex));
        }
      }),
  );
});
