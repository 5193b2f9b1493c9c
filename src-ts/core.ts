/**
 * Helix OT and Priority OT as their paper gives them: five phases each, in memory, with no I/O.
 * @module
 */

export type { Setup, Shape } from './core/batch.js';
export type { Helix, HelixQuery } from './core/helix.js';
export { type Core, loadCore } from './core/load.js';
export type { Priority, PriorityQuery, PriorityShape } from './core/priority.js';
export type { Backend } from './kernels/kernels.js';
