import { ROUNDS } from '../../src-ts/cli/demo/trials.js';

export interface Measurement {
  count: number;
  seconds: number;
  /** Both ways. */
  bytes: number;
}

export async function timed<T>(work: () => T | Promise<T>): Promise<[T, number]> {
  const start = performance.now();
  const result = await work();
  return [result, (performance.now() - start) / 1000];
}

/** The first round also warms the engine up, and any may be disturbed by other programs. */
export async function bestOf(round: () => Promise<Measurement>, rounds = ROUNDS): Promise<Measurement> {
  let best = await round();
  for (let done = 1; done < rounds; done++) {
    const next = await round();
    if (next.seconds < best.seconds) best = next;
  }
  return best;
}

/** Where some rounds do the work for others, only their sum is fair. */
export async function sumOf(round: () => Promise<Measurement>, rounds: number): Promise<Measurement> {
  const sum = { count: 0, seconds: 0, bytes: 0 };
  for (let done = 0; done < rounds; done++) {
    const next = await round();
    for (const field of ['count', 'seconds', 'bytes'] as const) sum[field] += next[field];
  }
  return sum;
}
