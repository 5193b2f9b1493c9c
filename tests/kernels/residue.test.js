// After a run closes or fails, WebAssembly memory must hold none of its secrets.
import { channelPair } from 'helix-ot/ot';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { kernelsOf, readModules } from '../../scripts/build/declarations.js';
import { loadReceiverKernels } from '../../src-ts/kernels/generated/receiver.js';
import { encode } from '../../src-ts/lookup/wire.js';
import { play, SCENARIOS } from '../c/scenarios.js';
import { seeded } from '../support/bytes.js';
import { socketProxy } from '../support/proxies.js';

const backend = 'wasm-simd';
const memories = [];

/** Eight bytes from each end of every secret argument, and of everything that was computed from one. */
const samples = new Set();

function sample(bytes) {
  for (const piece of [bytes.subarray(0, 8), bytes.subarray(-8)]) {
    // Duller bytes may be a constant's too. They are caught by comparing two runs.
    if (new Set(piece).size >= 7) samples.add(piece.toString('latin1'));
  }
}

/** Samples the arguments that a kernel was really given, from the module's memory. */
function sampleCall(memory, slots, { parameters }) {
  const heap = Buffer.from(memory.buffer);
  for (const [i, { kind, secret }] of parameters.entries()) {
    if (kind === 'n' || !(secret || 'oO'.includes(kind))) continue;
    const [length, start] = [heap.readDoubleLE(slots + 16 * i), heap.readUInt32LE(slots + 16 * i + 8)];
    sample(heap.subarray(start, start + length * (kind >= 'a' ? 1 : 4)));
  }
}

const SECRET_KERNELS = kernelsOf(readModules()).filter(({ parameters }) => parameters.some(({ secret }) => secret));
const { instantiate } = WebAssembly;
vi.stubEnv('HELIX_OT_BACKEND', backend);
vi.spyOn(WebAssembly, 'instantiate').mockImplementation(async (module, imports) => {
  const instance = await instantiate(module, imports);
  if (!instance.exports?.__stack_high) return instance;
  const exports = { ...instance.exports };
  memories.push(exports.memory);
  for (const kernel of SECRET_KERNELS) {
    const symbol = `${kernel.symbol}_entry`;
    exports[symbol] &&= (slots) => {
      const status = instance.exports[symbol](slots);
      if (status >= -(2 ** 30)) sampleCall(exports.memory, slots, kernel);
      return status;
    };
  }
  return { exports };
});
afterAll(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

const ZERO_PAGE = Buffer.alloc(4096);

/** Every page of every module that is not all zeros, with a few bytes of the next, by module and address. */
function usedPages() {
  const pages = new Map();
  for (const [i, memory] of memories.entries()) {
    const heap = Buffer.from(memory.buffer);
    for (let at = 0; at < heap.length; at += ZERO_PAGE.length) {
      const end = at + ZERO_PAGE.length;
      if (!heap.subarray(at, end).equals(ZERO_PAGE)) pages.set(`${i}:${at}`, heap.toString('latin1', at, end + 7));
    }
  }
  return pages;
}

function holdsSample(page) {
  for (let at = 0; at + 8 <= page.length; at++) if (samples.has(page.slice(at, at + 8))) return true;
  return false;
}

/**
 * Runs something twice, with different secrets. It finds the pages where the second run left a sample, and those that
 * it left otherwise than the first did, which shows a secret in any form.
 */
async function residueOf(run) {
  await run();
  const before = usedPages();
  samples.clear();
  await run();
  expect(samples.size).toBeGreaterThan(0);
  const pages = [...usedPages()];
  return {
    found: pages.filter(([, page]) => holdsSample(page)).map(([place]) => place),
    changed: pages.filter(([place, page]) => page !== before.get(place)).map(([place]) => place),
  };
}

const [PROGRESS] = encode(0, { type: 'progress', rows: 0 });
const NONE = { found: [], changed: [] };

/** A world whose links carry `limit` messages between them, and then fail. `sent` counts the messages. */
function worldFailingAfter(limit) {
  const world = {
    backend,
    sent: 0,
    pair: () =>
      channelPair().map((end) => ({
        receive: (signal) => end.receive(signal),
        close: () => end.close(),
        send: (message) => (world.sent++ < limit ? end.send(message) : end.close()),
      })),
    async route(url) {
      const proxy = await socketProxy(url, (frame, { cut }) => {
        // How many `progress` messages a deck gets depends on the machine's speed.
        if (frame[0] === PROGRESS || world.sent++ < limit) return [frame];
        cut();
        return [];
      });
      return proxy.url;
    },
  };
  return world;
}

describe.each(Object.entries(SCENARIOS))('%s', (name, scenario) => {
  let messages;

  test('leaves nothing once it is closed', async () => {
    const run = async () => {
      const world = worldFailingAfter(Infinity);
      await play(scenario, world);
      messages = world.sent;
    };
    expect(await residueOf(run)).toEqual(NONE);
  });

  // These have no link that could fail.
  if (/^(primitives$|RFC 9497$|the paper's protocols$|scans |requests |building )/.test(name)) return;
  test('leaves nothing when a link fails', async () => {
    const run = async () => {
      for (const share of [0.4, 0.6, 0.8]) {
        const failed = play(scenario, worldFailingAfter(Math.floor(share * messages)));
        await expect(failed).rejects.toMatchObject({ name: 'OtError' });
      }
    };
    expect(await residueOf(run)).toEqual(NONE);
  });
});

test('a kernel that refuses its input leaves nothing', async () => {
  const kernels = await loadReceiverKernels(backend);
  const random = seeded('refused');
  const [rows, zero] = [new Uint8Array(32), Uint32Array.of(0)];
  const run = () => expect(kernels.open(rows, random(48), zero, zero, 1, 32, random(32), random(16))).toBe(-1);
  expect(await residueOf(run)).toEqual(NONE);
});

test('a scratch array and its views are never copied, and leave nothing', async () => {
  const kernels = await loadReceiverKernels(backend);
  const random = seeded('scratch');
  const run = () => {
    const [key, counter, text] = [random(16), random(16), random(32)];
    const [scratch, back] = [new Uint8Array(64), new Uint8Array(32)];
    const unpin = kernels.pinScratch(scratch);
    for (const at of [0, 32]) kernels.aesCtr(scratch.subarray(at, at + 32), key, 16, counter, at ? back : text, 32);
    kernels.aesCtr(back, key, 16, counter, scratch.subarray(0, 32), 32);
    unpin();
    expect([back, scratch]).toEqual([text, new Uint8Array(64)]);
  };
  expect(await residueOf(run)).toEqual(NONE);
});

test('a planted residue is caught both ways', async () => {
  const kernels = await loadReceiverKernels(backend);
  const [random, unpins] = [seeded('planted'), []];
  const { found, changed } = await residueOf(() => {
    const key = random(32);
    unpins.push(kernels.pin(key));
    kernels.aesCtr(new Uint8Array(16), key, 32, random(16), random(16), 16);
  });
  for (const unpin of unpins) unpin();
  expect([found.length, changed.length]).toEqual([1, 1]);
});
