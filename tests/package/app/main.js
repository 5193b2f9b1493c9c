import { whileHidden } from './hidden.js';
import { perform } from './jobs.js';
import { report } from './page.js';

function inWorker(job) {
  const worker = new Worker('/web-worker.js', { type: 'module' });
  worker.postMessage(job);
  return new Promise((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => resolve({ failure: { message } });
  });
}

report((job) => {
  if (job.hidden) return whileHidden(() => perform(job));
  return job.inWorker ? inWorker(job) : perform(job);
});
