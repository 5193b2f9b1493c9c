import { loadBaseotKernels } from '../../kernels/generated/baseot.js';
import type { Backend } from '../../kernels/kernels.js';
import { chouOrlandi, masnyRindal, naorPinkas } from './group.js';
import type { BaseProtocol, LoadedBaseOt } from './protocol.js';

const GROUP_PROTOCOLS = { 'masny-rindal': masnyRindal, 'chou-orlandi': chouOrlandi, 'naor-pinkas': naorPinkas };

/** Loads what a batch of `count` transfers needs, and no more. Only Chou-Orlandi takes an `n` other than 2. */
export async function loadBaseOt(
  protocol: BaseProtocol,
  count: number,
  backend?: Backend,
  n = 2,
): Promise<LoadedBaseOt> {
  if (protocol === 'masny-rindal-mlkem') return (await import('./mlkem.js')).loadMasnyRindalMlKem(count, backend);
  const kernels = await loadBaseotKernels(backend);
  return { ...GROUP_PROTOCOLS[protocol](kernels, count, n), kernels };
}
