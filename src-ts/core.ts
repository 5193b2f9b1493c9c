export * from './core/load.js';
