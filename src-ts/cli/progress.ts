import { SingleBar } from 'cli-progress';
import type { Progress } from '../lookup/types.js';

/** Work that ends within this time shows no bar. */
const DELAY_MS = 250;

const LABELS: Record<string, string> = {
  read: 'Reading',
  match: 'Comparing keys',
  seal: 'Sealing',
  compare: 'Comparing',
  place: 'Placing',
  peel: 'Placing keys',
  fill: 'Filling rows',
  verify: 'Checking',
  write: 'Writing',
  upload: 'Uploading pads',
  deal: 'Dealing',
  draw: 'Drawing',
  unlock: 'Unlocking',
  fetch: 'Fetching',
  download: 'Downloading',
};

/** Runs work with an `onProgress` that draws a bar on standard error, if that is a terminal, and then erases it. */
export async function withProgress<T>(work: (onProgress?: (progress: Progress) => void) => Promise<T>): Promise<T> {
  if (!process.stderr.isTTY || process.env.TERM === 'dumb') return work();
  // With `linewrap` the terminal's modes are left alone, so an interrupted command leaves none to restore.
  const bar = new SingleBar({ format: '{label} [{bar}] {amount}', barsize: 30, clearOnComplete: true, linewrap: true });
  const due = performance.now() + DELAY_MS;
  try {
    return await work(({ phase, done, total }) => {
      if (performance.now() < due) return;
      const percent = total && Math.floor((100 * done) / total);
      const words = { label: (LABELS[phase] ?? phase).padEnd(14), amount: total ? `${percent}%` : `${done}` };
      if (bar.isActive) bar.update(percent, words);
      else bar.start(100, percent, words);
    });
  } finally {
    bar.stop();
  }
}
