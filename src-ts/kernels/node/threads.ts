import { availableParallelism } from 'node:os';

/** One thread for each core. A server leaves one core to its main thread, which a build keeps nearly idle. */
export const defaultThreads = (job: 'serve' | 'build'): number =>
  Math.max(1, availableParallelism() - (job === 'serve' ? 1 : 0));
