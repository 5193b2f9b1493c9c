import type { BaseotKernels } from '../../kernels/generated/baseot.js';
import { isWords } from '../../util/arguments.js';

/** The kernels that every base OT's module has. */
export type MessageKernels = Pick<
  BaseotKernels,
  'shake256' | 'baseotUnpackChoices' | 'baseotCheckChoices' | 'baseotMask' | 'baseotSelect'
>;

/** A copy of the choices with a word for each transfer, from a bit or a word for each. */
export function choiceWords(kernels: MessageKernels, choices: Uint8Array | Uint32Array, count: number): Uint32Array {
  if (isWords(choices)) return choices.slice();
  const words = new Uint32Array(count);
  kernels.baseotUnpackChoices(words, choices, count);
  return words;
}
