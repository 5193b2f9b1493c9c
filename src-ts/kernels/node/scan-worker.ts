// A worker of scan-threads.ts: it runs one kernel for each message, and sends back the kernel's output.
import { parentPort, workerData } from 'node:worker_threads';
import { loadScanKernels } from '../generated/scan.js';
import type { WorkerCall, WorkerResult } from './scan-threads.js';

const loading = loadScanKernels(workerData);

parentPort?.on('message', async ({ name, args }: WorkerCall) => {
  const status = Reflect.apply((await loading)[name], undefined, args);
  const out = args[0].buffer instanceof SharedArrayBuffer ? undefined : args[0];
  parentPort?.postMessage({ out, status } satisfies WorkerResult, out && [out.buffer as ArrayBuffer]);
});
