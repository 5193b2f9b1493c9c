// The five phases of Helix and Priority OT, timed one by one, on 16-byte messages.
import { loadCore } from 'helix-ot/core';
import { bestRun } from './cell.js';

export const PHASES = ['setup', 'query', 'response', 'filter', 'retrieve'];

const MESSAGE_BYTES = 16;
/** A run is repeated until it fills this long, since browsers' clocks are coarse. */
const SAMPLE_MS = 10;

/** Filled, so that no phase pays for fresh pages. */
const touched = (Type, length) => new Type(length).fill(1);

let large = [];

/** The last cell's, if they fit exactly: gigabytes of fresh pages take longer than the phases. */
function largeArrays(bytes) {
  if (large[0]?.length !== bytes) large = [0, 1, 2].map(() => touched(Uint8Array, bytes));
  return large;
}

/** The phases of one batch, in order, and a check of what they retrieved. */
function prepare(core, { protocol, n, t, count, length }) {
  const [messages, pads, response] = largeArrays(count * n * length);
  const [kept, filtered, chosen] = [0, 1, 2].map(() => touched(Uint8Array, count * t * length));
  const toSender = touched(Uint32Array, protocol === 'helix' ? count : count * n);
  const toHelper = touched(Uint32Array, count * t);
  const choices = new Uint32Array(count * t);
  const [offered, received] = [messages, chosen].map(({ buffer }) => new Uint32Array(buffer));
  const words = length / 4;
  for (let i = 0; i < choices.length; i++) {
    // n is a power of two, so an odd multiplier keeps a transfer's choices distinct.
    choices[i] = Math.imul(i + 1, 0x9e3779b1) & (n - 1);
    offered[(Math.floor(i / t) * n + choices[i]) * words] = i;
  }
  const phases = protocol === 'helix' ? core.helix({ n, length }) : core.priority({ n, t, length });
  const queries = {
    helix: { senderShares: toSender, helperShares: toHelper },
    priority: { permutations: toSender, positions: toHelper },
  };
  return {
    steps: [
      () => phases.setup(choices, { pads, kept }),
      () => phases.query(choices, queries[protocol]),
      () => phases.respond(messages, pads, toSender, response),
      () => phases.filter(response, toHelper, filtered),
      () => phases.retrieve(filtered, kept, chosen),
    ],
    check() {
      for (let i = 0; i < choices.length; i++)
        if (received[i * words] !== i) throw new Error('a wrong message came back');
    },
  };
}

/**
 * The milliseconds of each phase, and their sum as `ms`, for `count` transfers in `batches` equal batches.
 * With `slices`, every message is cut into that many, which pass through the protocol in turn: under one query, as
 * they are one transfer, and each under pads of its own.
 */
export async function timePhases({ protocol, n, t = 1, count = 1, batches = 1, slices = 1 }, { backend, quick }) {
  const shape = { protocol, n, t, count: count / batches, length: MESSAGE_BYTES / slices };
  const { steps, check } = prepare(await loadCore({ backend }), shape);
  function pass(spent) {
    for (let part = 0; part < batches * slices; part++) {
      let last = performance.now();
      for (let phase = 0; phase < steps.length; phase++) {
        if (PHASES[phase] === 'query' && part % slices > 0) continue;
        steps[phase]();
        const now = performance.now();
        spent[phase] += now - last;
        last = now;
      }
    }
  }
  function run() {
    const [spent, began] = [PHASES.map(() => 0), performance.now()];
    let passes = 0;
    do {
      pass(spent);
      passes++;
    } while (!quick && performance.now() - began < SAMPLE_MS);
    const times = PHASES.map((phase, i) => [phase, spent[i] / passes]);
    return { ...Object.fromEntries(times), ms: spent.reduce((a, b) => a + b) / passes };
  }
  // WebAssembly copies the arrays into a memory that the first pass grows, and whose pages are fresh too.
  if (backend === 'wasm-simd') for (const step of steps) step();
  const best = await bestRun(run, { most: 7, quick });
  check();
  return best;
}
