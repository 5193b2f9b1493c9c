// Runs a replica's server kernels off the main thread: native ones on libuv's threads, and the others in workers.
import { once } from 'node:events';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Worker } from 'node:worker_threads';
import { checkInteger } from '../../util/arguments.js';
import { nextTask } from '../../util/pace.js';
import { loadScanKernels, type ScanKernels } from '../generated/scan.js';
import type { Backend, Background, KernelArray, Kernels } from '../kernels.js';
import { inBackground } from './background.js';
import { defaultThreads } from './threads.js';

export interface ThreadOptions {
  backend?: Backend;
  /** How many kernels may run at once. By default, one for each core. */
  threads?: number;
}

/** Each of these leaves its result in its first argument alone. */
export type ScanCalls = Omit<ScanKernels, keyof Kernels>;

export interface ScanThreads {
  readonly kernels: ScanKernels;
  readonly background: Background<ScanCalls>;
  readonly threads: number;
  /** Whether kernels work on the caller's arrays. If not, a call copies them, unless they are in shared memory. */
  readonly inPlace: boolean;
}

export interface WorkerCall {
  name: keyof ScanCalls;
  args: [out: KernelArray, ...rest: (KernelArray | number)[]];
}

export interface WorkerResult {
  /** Absent if it is in shared memory, where the caller already has it. */
  out?: KernelArray;
  status: number | undefined;
}

const MAX_THREADS = 1024;

/** A worker that has had no call for this long ends, which also lets go of the buckets that it saw. */
const IDLE_MS = 5000;

/** Starts a worker whenever all are busy, so the callers bound their number. An idle one keeps no process alive. */
class WorkerPool {
  readonly #kernels: ScanKernels;
  readonly #idle: { worker: Worker; timer: NodeJS.Timeout }[] = [];
  #unavailable = false;

  constructor(kernels: ScanKernels) {
    this.#kernels = kernels;
  }

  async call({ name, args }: WorkerCall): Promise<number | undefined> {
    const result = this.#unavailable ? undefined : await this.#inWorker({ name, args }).catch(this.#giveUp);
    if (result) {
      if (result.out) args[0].set(result.out);
      return result.status;
    }
    await nextTask();
    return Reflect.apply(this.#kernels[name], undefined, args);
  }

  /** A bundled server has no file to start a worker from, and some platforms forbid workers. Lookups still work there. */
  #giveUp = (error: Error): undefined => {
    if (!this.#unavailable) process.emitWarning(`helix-ot scans replicas on the main thread: ${error.message}`);
    this.#unavailable = true;
  };

  async #inWorker({ name, args }: WorkerCall): Promise<WorkerResult> {
    const worker = this.#take();
    // Posting a view would copy the whole of its buffer.
    const copies: ArrayBuffer[] = [];
    const sent = args.map((value) => {
      if (typeof value === 'number' || value.buffer instanceof SharedArrayBuffer) return value;
      const copy = value.slice();
      copies.push(copy.buffer);
      return copy;
    });
    worker.postMessage({ name, args: sent }, copies);
    const [result] = await once(worker, 'message');
    this.#release(worker);
    return result;
  }

  #take(): Worker {
    const idle = this.#idle.pop();
    if (!idle) {
      // The path leads to the compiled file from both src-ts/ and dist/.
      const file = join(dirname(fileURLToPath(import.meta.url)), '../../../dist/kernels/node/scan-worker.js');
      // Turbopack tries to bundle the file of a plain `new Worker`, and fails the build.
      return Reflect.construct(Worker, [file, { workerData: this.#kernels.backend, execArgv: [] }]);
    }
    clearTimeout(idle.timer);
    idle.worker.ref();
    return idle.worker;
  }

  #release(worker: Worker): void {
    const end = (): void => {
      this.#idle.splice(this.#idle.indexOf(idle), 1);
      void worker.terminate();
    };
    const idle = { worker, timer: setTimeout(end, IDLE_MS).unref() };
    worker.unref();
    this.#idle.push(idle);
  }
}

const pools = new Map<Backend, WorkerPool>();

function inWorkers(kernels: ScanKernels): Background<ScanCalls> {
  const pool = pools.get(kernels.backend) ?? new WorkerPool(kernels);
  pools.set(kernels.backend, pool);
  const names = Object.keys(kernels) as (keyof ScanCalls)[];
  const calls = names.map((name) => [name, (...args: WorkerCall['args']) => pool.call({ name, args })]);
  return Object.fromEntries(calls);
}

/** A large array of zeros that the threads can read and write without a copy being sent to them. */
export function allocateFor({ kernels, inPlace }: ScanThreads, length: number): Uint8Array {
  if (!inPlace) return new Uint8Array(new SharedArrayBuffer(length));
  const bytes = new Uint8Array(length);
  // For native kernels, pinning only asks for huge pages, and there is nothing to release.
  kernels.pin(bytes);
  return bytes;
}

/** A part of some work. No two that run at once are given the same thread's number. It gives a kernel's status, or a promise of one. */
export type Job = (thread: number) => unknown;

/** Runs the jobs in order, so many at once. Even after a failure, it settles only when no thread is at work. */
export async function runJobs(threads: number, jobs: IterableIterator<Job>): Promise<void> {
  const work = async (_: unknown, thread: number): Promise<void> => {
    for (const job of jobs) if (Number(await job(thread)) < 0) throw new Error('a kernel refused the shape of a table');
  };
  for (const outcome of await Promise.allSettled(Array.from({ length: threads }, work))) {
    if (outcome.status === 'rejected') throw outcome.reason;
  }
}

export async function loadScanThreads(options: ThreadOptions): Promise<ScanThreads> {
  const { backend, threads = defaultThreads('build') } = options;
  checkInteger('threads', threads, 1, MAX_THREADS);
  const kernels = await loadScanKernels(backend);
  const native = inBackground(kernels);
  return { kernels, threads, background: native ?? inWorkers(kernels), inPlace: native !== undefined };
}
