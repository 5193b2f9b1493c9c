import { loadCoreKernels } from '../kernels/generated/core.js';
import type { Backend } from '../kernels/kernels.js';
import { checkOptions } from '../util/options.js';
import type { Shape } from './batch.js';
import { type Helix, helix, tbcs } from './helix.js';
import { type Priority, type PriorityShape, priority } from './priority.js';

/**
 * The paper's protocols. They have no tags, so they hold only against parties that follow them. Every function throws
 * a `TypeError` or a `RangeError` for a bad argument.
 */
export interface Core {
  readonly backend: Backend;
  /**
   * The tree-based controlled swap of n messages for each control. For a power of two, `out[j] = messages[j ^ control]`.
   * For any n, `out[0] = messages[control]`.
   */
  tbcs(messages: Uint8Array, controls: Uint32Array, shape: Shape, out?: Uint8Array): Uint8Array;
  /** The five phases of Helix OT, for transfers of this shape. They keep no state. */
  helix(shape: Shape): Helix;
  /** The five phases of Priority OT, for transfers of this shape. They keep no state. */
  priority(shape: PriorityShape): Priority;
}

/**
 * Loads the protocols on the fastest back end, unless one is named.
 * @throws `OtError` `UNSUPPORTED` if that back end is missing.
 */
export async function loadCore(options: { backend?: Backend } = {}): Promise<Core> {
  checkOptions('loadCore', options, 'backend');
  const kernels = await loadCoreKernels(options.backend);
  return {
    backend: kernels.backend,
    tbcs: (messages, controls, shape, out) => tbcs(kernels, messages, controls, shape, out),
    helix: (shape) => helix(kernels, shape),
    priority: (shape) => priority(kernels, shape),
  };
}
