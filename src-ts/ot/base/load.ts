import { loadBaseotKernels } from '../../kernels/generated/baseot.js';
import type { Backend, Kernels } from '../../kernels/kernels.js';
import { chouOrlandi, masnyRindal, naorPinkas } from './group.js';
import type { BaseProtocol, LoadedBaseOt } from './protocol.js';
import { type Slicer, slicer } from './slices.js';

const GROUP_PROTOCOLS = { 'masny-rindal': masnyRindal, 'chou-orlandi': chouOrlandi, 'naor-pinkas': naorPinkas };

/** A whole byte of choices, and a few seconds' work for the slowest interpreter. */
const SLICE_COUNT = 8;

/**
 * Loads what a batch of `count` transfers needs, and no more. Only Chou-Orlandi takes an `n` other than 2.
 * @param sliced Whether the moves should yield now and then, on the one back end that can be slow enough to need it.
 */
export async function loadBaseOt(
  protocol: BaseProtocol,
  count: number,
  backend?: Backend,
  { n = 2, sliced = false } = {},
): Promise<LoadedBaseOt> {
  const slicerFor = (kernels: Kernels): Slicer =>
    slicer(count, sliced && kernels.backend === 'js' ? SLICE_COUNT : count);
  if (protocol === 'masny-rindal-mlkem')
    return (await import('./mlkem.js')).loadMasnyRindalMlKem(count, slicerFor, backend);
  const kernels = await loadBaseotKernels(backend);
  return { ...GROUP_PROTOCOLS[protocol]({ kernels, count, n, inSlices: slicerFor(kernels) }), kernels };
}
