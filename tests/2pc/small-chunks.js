// Stands in for src-ts/2pc/sizes.ts, so that a small circuit has several chunks.
import { vi } from 'vitest';

export const { BATCHES_AHEAD, shapeFor } = await vi.importActual('../../src-ts/2pc/sizes.js');
export const CHUNK = { ands: 150, gates: 330 };
