// Spoils each argument of a valid call of each kernel in every way that JavaScript allows, and logs what goes wrong:
// `node arguments.js <native or wasm> <jobs>`. Natively AddressSanitizer sees an overrun. In WebAssembly a call must
// leave all of memory as it found it.
import { readFileSync } from 'node:fs';
import { deserialize } from 'node:v8';
import { REFUSED } from '../../dist/kernels/kernels.js';
import { inBackground } from '../../dist/kernels/node/background.js';
import { WasmBinding } from '../../dist/kernels/wasm.js';

const [bindingName, jobsPath] = process.argv.slice(2);

const isRefusal = (status) => status < REFUSED + 16;
const detach = ({ buffer }) => structuredClone(buffer, { transfer: [buffer] });

/** A copy in a buffer of its own, cut or padded to a length. */
function copy(array, length = array.length, Type = array.constructor, options = undefined) {
  const result = new Type(new ArrayBuffer(length * Type.BYTES_PER_ELEMENT, options));
  Uint8Array.prototype.set.call(result, array.subarray(0, length));
  return result;
}

const resizable = (array, length) => copy(array, length, undefined, { maxByteLength: 2 * array.byteLength + 256 });

function altered(array, alter) {
  alter(array);
  return array;
}

/** An array of one length that claims another, and objects to being shown any memory. */
function liar(array, length, claims) {
  class Liar extends array.constructor {
    set() {
      throw new Error("the binding called the array's own method");
    }
  }
  for (const [name, value] of Object.entries(claims)) Object.defineProperty(Liar.prototype, name, { value });
  return copy(array, length, Liar);
}

/** For a number or an array: what must be refused, and what need only stay in bounds. */
function spoil(value, { type }) {
  const neither = [undefined, null, String(value.length ?? value), {}, () => value];
  if (typeof value === 'number') {
    const huge = [
      2 ** 53,
      2 ** 64,
      2 ** 64 + 2 ** 12 * value,
      1e308,
      Infinity,
      ...(type === 'uint64_t' ? [] : [2 ** 32 + value]),
    ];
    const disguised = [BigInt(value), Object(value), { valueOf: () => value }, [value], new Uint8Array(1)];
    return {
      refused: [...neither, ...huge, ...disguised, Number.NaN, -1, -Infinity, value + 0.5],
      tolerated: [0, value + 1, 2 ** 31, 2 ** 32 - 1],
    };
  }
  const { length, byteLength, constructor: Type } = value;
  const otherTypes = [Int8Array, Uint16Array, Float64Array, Type === Uint8Array ? Uint32Array : Uint8Array];
  const shortened = () => [
    copy(value, length - 1),
    copy(value, 0),
    altered(copy(value), detach),
    altered(resizable(value), ({ buffer }) => buffer.resize(0)),
    altered(resizable(value).subarray(0, length), ({ buffer }) => buffer.resize(byteLength - 1)),
    liar(value, length - 1, { length }),
    liar(value, 0, { length, byteLength }),
  ];
  return {
    refused: [
      ...[...neither, length, [...value], copy(value).buffer, new DataView(copy(value).buffer)],
      ...otherTypes.map((Other) => new Other(length)),
      ...[
        new Proxy(value, {}),
        Object.create(Type.prototype),
        Object.setPrototypeOf(new Int16Array(length), Type.prototype),
      ],
      ...[copy(value, length + 1), liar(value, length + 999, { length, byteLength })],
      ...(length > 0 ? shortened() : []),
    ],
    tolerated: [
      liar(value, length, { byteLength: 0 }),
      liar(value, length, { length: length + 999, byteLength: byteLength + 999, byteOffset: 8 }),
      resizable(value),
      // Corrupt state.
      copy(value).fill(-1),
      copy(value).map((_, i) => Math.imul(i + 1, 0x9e3779b1) >>> (i % 32)),
    ],
  };
}

/** Every entry is generated alike but for its lengths, and hundreds of copies of a huge call would take minutes. */
const spoilLength = (value) => ({
  refused: typeof value === 'number' ? [-1, 2 ** 53] : [copy(value, value.length - 1), copy(value, value.length + 1)],
  tolerated: [],
});

function nativeBinding({ addon, kernel }) {
  const module = { exports: {} };
  process.dlopen(module, addon);
  return { entry: module.exports[kernel.name], pin: () => () => {}, watch: (action) => action() };
}

function wasmBinding({ wasm, kernel }) {
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(readFileSync(wasm)));
  const binding = new WasmBinding(exports);
  const entry = binding.entry(kernel.name, [
    `${kernel.symbol}_entry`,
    kernel.parameters.map(({ kind }) => kind).join(''),
  ]);
  const heap = () => Buffer.from(exports.memory.buffer, exports.__heap_base.value);
  const watch = (action) => {
    const result = action();
    if (heap().equals(Buffer.alloc(heap().length))) return result;
    heap().fill(0);
    throw new Error('bytes were written outside the arrays');
  };
  return { entry, pin: binding.pin, watch };
}

function tryKernel(job) {
  const { entry, pin, watch } = (bindingName === 'native' ? nativeBinding : wasmBinding)(job);
  const fresh = () => job.args.map((value) => (typeof value === 'number' ? value : copy(value)));
  const expect = (what, isRight, action) => {
    try {
      if (!isRight(watch(action))) console.error(`${what}: the wrong verdict`);
    } catch (error) {
      console.error(`${what}: ${error.message}`);
    }
  };
  const whilePinned = (array, action) => {
    const unpin = pin(array);
    try {
      return action();
    } finally {
      unpin();
    }
  };
  expect(
    'the valid call',
    (status) => status === job.status,
    () => entry(...fresh()),
  );
  expect('a missing argument', isRefusal, () => entry(...fresh().slice(0, -1)));

  for (const [i, parameter] of job.kernel.parameters.entries()) {
    const [value, { name, kind }] = [job.args[i], parameter];
    const callWith = (spoilt) => entry(...fresh().with(i, spoilt));
    const { refused, tolerated } = job.isHuge ? spoilLength(value) : spoil(value, parameter);
    for (const [n, spoilt] of refused.entries()) expect(`${name}, refused[${n}]`, isRefusal, () => callWith(spoilt));
    for (const [n, spoilt] of tolerated.entries())
      expect(`${name}, tolerated[${n}]`, Number.isInteger, () => callWith(spoilt));
    if (kind === 'n' || job.isHuge) continue;

    const grown = resizable(value, 0);
    expect(`${name}, grown while pinned`, Number.isInteger, () =>
      whilePinned(grown, () => callWith(altered(grown, ({ buffer }) => buffer.resize(value.byteLength)))),
    );
    const lost = copy(value);
    expect(`${name}, detached while pinned`, Number.isInteger, () =>
      whilePinned(lost, () => altered(callWith(lost), () => detach(lost))),
    );
    // Natively, words that something is written over could turn into indices that were never checked.
    for (const [j, other] of job.kernel.parameters.entries()) {
      if (bindingName !== 'native' || kind >= 'a' || i === j || !/[ou]/i.test(other.kind)) continue;
      const [args, buffer] = [fresh(), new ArrayBuffer(Math.max(value.byteLength, job.args[j].byteLength))];
      for (const k of [j, i])
        args[k] = altered(new args[k].constructor(buffer, 0, args[k].length), (view) => view.set(args[k]));
      if (args[i].length > 0 && args[j].length > 0)
        expect(`${name} under ${other.name}`, isRefusal, () => entry(...args));
    }
  }
}

/** Takes an array's memory away while a kernel on another thread is using it. */
async function tryBackground() {
  const { xor } = inBackground({ backend: 'x86' });
  const length = 1 << 24;
  const shrunk = new Uint8Array(new ArrayBuffer(length, { maxByteLength: length })).fill(1);
  const cancelling = xor(shrunk, shrunk, shrunk, length);
  if (shrunk.at(-1) !== 0) console.error('a resizable array was left to another thread');
  shrunk.buffer.resize(0);
  await cancelling;
  const moved = new Uint8Array(length);
  const running = xor(moved, moved, moved, length);
  await Promise.allSettled([(async () => detach(moved))()]); // Newer versions of Node throw.
  if (moved.length === 0) console.error('an array was detached under a running kernel');
  await running;
}

if (bindingName === 'native') {
  console.error('call background');
  await tryBackground();
}
for (const job of deserialize(readFileSync(jobsPath))) {
  console.error(`call ${job.kernel.name}`);
  tryKernel({ ...job, args: job.args.map((value) => (Buffer.isBuffer(value) ? new Uint8Array(value) : value)) });
}
