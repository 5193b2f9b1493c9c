// Timing for the benchmarks. It runs in Node and in browsers.

const inNode = typeof process !== 'undefined';

/** Set by the report's `--quick`, which checks that the benchmarks run and gives figures that mean nothing. */
const quick = inNode && 'BENCH_QUICK' in process.env;

// A bundler leaves this import alone, since it is no plain string.
const { HAS_AVX512 } = inNode ? await import(new URL('../support/requires.js', import.meta.url)) : {};

/** The native back end that is timed: the fastest, unless HELIX_OT_BACKEND asks for `x86`. */
export const NATIVE = HAS_AVX512 && process.env.HELIX_OT_BACKEND !== 'x86' ? 'avx512' : 'x86';

/** The back ends worth timing where this code runs. */
export const TIMED_BACKENDS = inNode ? ['wasm-simd', NATIVE] : ['wasm-simd'];

/** Milliseconds for one call, from as many calls as fill `sampleMs`. Browsers' clocks are coarse. */
async function sample(work, sampleMs) {
  const start = performance.now();
  let calls = 0;
  let elapsed;
  do {
    const result = work();
    if (result instanceof Promise) await result;
    calls++;
    elapsed = performance.now() - start;
  } while (elapsed < sampleMs);
  return elapsed / calls;
}

/** Runs the contestants in turn, round after round, and returns each one's best milliseconds for a call. */
export async function race(contestants, { rounds = 7, sampleMs = 40, restMs = 0 } = {}) {
  const best = {};
  for (let round = 0; round < (quick ? 1 : rounds); round++) {
    for (const [name, work] of Object.entries(contestants)) {
      best[name] = Math.min(best[name] ?? Infinity, await sample(work, quick ? 0 : sampleMs));
      await new Promise((resolve) => setTimeout(resolve, quick ? 0 : restMs)); // Lets the engine swap in optimised code.
    }
  }
  return best;
}

/** A contestant that takes one tick: an X25519 in libsodium.js, the yardstick where no peer does the same job. */
export async function tick() {
  const { default: sodium } = await import('libsodium-wrappers-sumo');
  await sodium.ready;
  const scalar = crypto.getRandomValues(new Uint8Array(32));
  const point = sodium.crypto_scalarmult_base(scalar);
  return () => sodium.crypto_scalarmult(scalar, point);
}

function resultOf({ name, unit, ours, baseline, against }, ratio, verdict) {
  return { name, unit, ours, baseline, against, ratio, ...verdict };
}

/** A result whose ratio is baseline over ours, and should be `atLeast` that, if given. */
export function speedup({ atLeast, ...sides }) {
  const ratio = sides.baseline / sides.ours;
  return resultOf(sides, ratio, atLeast && { target: `>= ${atLeast}`, met: ratio >= atLeast });
}

/** A result whose ratio is ours over baseline, and should be `atMost` that, if given. */
export function cost({ atMost, ...sides }) {
  const ratio = sides.ours / sides.baseline;
  return resultOf(sides, ratio, atMost && { target: `<= ${atMost}`, met: ratio <= atMost });
}
