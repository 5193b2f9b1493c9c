// The last column of Abadi and Desmedt's first table, which takes the longest and so has a section of its own.
import { measuring } from './cell.js';
import { bySize, LARGEST_N } from './helix.js';

export const cells = (settings) => bySize(settings, [LARGEST_N]);

export default measuring(cells);
