// The measurements. Every result is checked before its time is reported.
import { loadPrimitives } from 'helix-ot/primitives';
import { expose } from '../common/rpc.js';
import { replica } from './replica.js';
import { transfers } from './transfers.js';
import { x25519 } from './x25519.js';

const methods = { replica, transfers, x25519, backend: async () => (await loadPrimitives()).backend };

export type SpeedMethods = typeof methods;

expose(methods);
