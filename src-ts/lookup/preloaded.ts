// What a page has loaded by the time it asks for more code, and that code may use too.
//
// esbuild makes a separate file of the modules for each combination of their importers, which would be a dozen small
// files that gzip badly. Every module that is loaded on demand imports this list, so they all go into one file.
// package.json names it under `sideEffects`, or a bundler would skip it. The WebAssembly gzips best on its own.
export * from '../channel/socket.js';
export * from '../kernels/load.js';
export * from '../util/pace.js';
export * from '../util/random.js';
export * from '../util/runtime.js';
export * from '../util/scope.js';
export * from '../util/semaphore.js';
export * from '../util/xof.js';
export * from './distrust.js';
export * from './keys.js';
export * from './method.js';
export * from './wire.js';
