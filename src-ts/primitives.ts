export * from './primitives/load.js';
