// The paper's five phases, all three parties together, beside the work that no implementation can avoid. Both sides
// write to reused buffers.
import { loadCore } from 'helix-ot/core';
import { shuffle } from '../../dist/core/priority.js';
import { loadCoreKernels } from '../../dist/kernels/generated/core.js';
import { fillRandom } from '../../dist/util/random.js';
import { cost, NATIVE, race, TIMED_BACKENDS } from './measure.js';

const LENGTH = 16;
/** Native code where there is any. WebAssembly copies every array in and out, and has no target. */
const backend = TIMED_BACKENDS.at(-1);
const atMost = backend === NATIVE ? 1.5 : undefined;

const messageArray = (count) => new Uint8Array(count * LENGTH).fill(1);

function arrays(count, n, t) {
  const [messages, pads, response] = Array.from({ length: 3 }, () => messageArray(count * n));
  const [kept, filtered, chosen] = Array.from({ length: 3 }, () => messageArray(count * t));
  // An odd multiplier scatters the choices and, as n is a power of two, keeps a transfer's distinct.
  const choices = Uint32Array.from({ length: count * t }, (_, i) => Math.imul(i + 1, 0x9e3779b1) & (n - 1));
  return { messages, pads, response, kept, filtered, chosen, choices };
}

async function compare(name, against, contestants, rounds) {
  const { ours, baseline } = await race(contestants, { rounds });
  return [cost({ name: `${name}, ${backend}`, unit: 'ms', ours, baseline, against, atMost })];
}

async function helix(name, count, n, rounds) {
  const [phases, kernels] = [(await loadCore({ backend })).helix({ n }), await loadCoreKernels(backend)];
  const { messages, pads, response, kept, filtered, chosen, choices } = arrays(count, n, 1);
  const shares = { senderShares: new Uint32Array(count), helperShares: new Uint32Array(count) };
  const ours = () => {
    phases.setup(choices, { pads, kept });
    phases.query(choices, shares);
    phases.respond(messages, pads, shares.senderShares, response);
    phases.filter(response, shares.helperShares, filtered);
    phases.retrieve(filtered, kept, chosen);
  };
  const baseline = () => kernels.retrieve(response, messages, fillRandom(pads), pads.length);
  return compare(name, 'pads and one XOR pass', { ours, baseline }, rounds);
}

async function priority(name, count, n, t, rounds) {
  const [phases, kernels] = [(await loadCore({ backend })).priority({ n, t }), await loadCoreKernels(backend)];
  const { messages, pads, response, kept, filtered, chosen, choices } = arrays(count, n, t);
  const [permutations, positions] = [new Uint32Array(count * n), new Uint32Array(count * t)];
  const ours = () => {
    phases.setup(choices, { pads, kept });
    phases.query(choices, { permutations, positions });
    phases.respond(messages, pads, permutations, response);
    phases.filter(response, positions, filtered);
    phases.retrieve(filtered, kept, chosen);
  };
  const baseline = () => {
    kernels.retrieve(response, messages, fillRandom(pads), pads.length);
    shuffle(kernels, permutations, n);
    kernels.gatherEach(pads, response, permutations, count, n, n, LENGTH);
  };
  return compare(name, 'pads, XOR, a shuffle and a gather', { ours, baseline }, rounds);
}

export const helixLarge = () => helix('Helix, 1 of 2^24', 1, 2 ** 24, 4);

export const helixMany = () => helix('Helix, 10^6 times 1 of 2', 10 ** 6, 2, 9);

export const priorityLarge = () => priority('Priority, 2^20 of 2^24', 1, 2 ** 24, 2 ** 20, 3);

export const priorityMany = () => priority('Priority, 10^6 times 1 of 2', 10 ** 6, 2, 1, 9);
