import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { range } from '../../support/range.js';
import { coefficient, row, senderTree, toBytes, toNumber } from './algebra.js';

const counting = (first, length) => Uint8Array.from(range(length), (i) => first + i);
const code = (block) => `\`${toBytes(block).toString('hex')}\``;

test("the vectors in the manual are the model's, which kernels.test.js holds the kernels to", () => {
  const seed = counting(0, 32);
  const { leaves, corrections } = senderTree(counting(0, 16), toNumber(counting(16, 16)), toNumber(counting(33, 16)), [
    0n,
    0n,
  ]);
  const table = [
    ['χ(0)', code(coefficient(seed, 0))],
    ['χ(870,399)', code(coefficient(seed, 870_399))],
    ['Row 0, K = 2^16', row(seed, 0, 16).join(' ')],
    ['Row 2,396,159, K = 2^17', row(seed, 2_396_159, 17).join(' ')],
    ...corrections.map((block, i) => [`Sent for level ${i + 1}`, code(block)]),
    ...leaves.map((block, j) => [`v(${j})`, code(block)]),
  ];
  const page = readFileSync(new URL('../../../docs/spec/silent.md', import.meta.url), 'utf8');
  expect(page).toContain(table.map((cells) => `| ${cells.join(' | ')} |\n`).join(''));
});
