export * from './voprf/load.js';
