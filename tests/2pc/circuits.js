// Writes the circuits that the tests and the benchmarks run. A number is a list of wires, lowest bit first.
import { readFileSync } from 'node:fs';
import { range } from '../support/range.js';

/** Collects gates. `true` and `false` stand for constants, which it folds away. */
class Builder {
  lines = [];

  constructor(...widths) {
    this.widths = widths;
    this.wires = 0;
    this.inputs = widths.map((width) => range(width).map(() => this.wires++));
  }

  gate(kind, ...inputs) {
    this.lines.push(`${inputs.length} 1 ${inputs.join(' ')} ${this.wires} ${kind}`);
    return this.wires++;
  }

  not = (a) => (typeof a === 'boolean' ? !a : this.gate('INV', a));

  xor = (a, b) => {
    if (typeof a === 'boolean') return a ? this.not(b) : b;
    return typeof b === 'boolean' ? this.xor(b, a) : this.gate('XOR', a, b);
  };

  and = (a, b) => {
    if (typeof a === 'boolean') return a && b;
    return typeof b === 'boolean' ? b && a : this.gate('AND', a, b);
  };

  xorAll = (...numbers) => numbers.reduce((x, y) => x.map((wire, i) => this.xor(wire, y[i])));
  majority = (a, b, c) => this.xor(c, this.and(this.xor(a, c), this.xor(b, c)));

  add = (x, y) => {
    let carry = false;
    return x.map((a, i) => {
      const sum = this.xor(this.xor(a, y[i]), carry);
      if (i + 1 < x.length) carry = this.majority(a, y[i], carry);
      return sum;
    });
  };

  /** The text in both formats. Outputs must be the last wires, so they are copied there. */
  finish(output) {
    for (const wire of output.map(this.not)) this.not(wire);
    const text = (header) => `${this.lines.length} ${this.wires}\n${header}\n\n${this.lines.join('\n')}\n`;
    const widths = this.widths.join(' ');
    return {
      fashion: text(`${this.widths.length} ${widths}\n1 ${output.length}`),
      old: text(`${widths} ${output.length}`),
    };
  }
}

const constant = (value, width) => range(width).map((i) => ((BigInt(value) >> BigInt(i)) & 1n) === 1n);

/** Cuts a big-endian number into pieces, highest first, and joins them again. */
const split = (wires, width) =>
  range(wires.length / width)
    .map((i) => wires.slice(i * width, (i + 1) * width))
    .reverse();
const join = (pieces) => pieces.toReversed().flat();

/** Whether the first number is greater than the second. */
export function comparison(width) {
  const builder = new Builder(width, width);
  const [x, y] = builder.inputs;
  return builder.finish([x.reduce((carry, a, i) => builder.majority(a, builder.not(y[i]), carry), false)]);
}

/** The S-box of 32 ANDs, read from the kernel's own source: assignments of expressions in `^`, `&` and brackets. */
function sboxOf(builder) {
  const source = readFileSync(new URL('../../src-c/aes/sbox.h', import.meta.url), 'utf8');
  const assignments = [...source.matchAll(/((?:\w+(?:\d|\[\d+\]) = )+)([^,;]+)/g)];
  return (byte) => {
    const named = Object.fromEntries(byte.map((wire, i) => [`q[${i}]`, wire]));
    for (const [, names, expression] of assignments) {
      const tokens = expression.match(/[a-z]\d+|\w+\[\d+\]|[()^&]/g);
      const term = (token = tokens.shift()) => (token === '(' ? bracket() : named[token]);
      const bracket = () => {
        let value = term();
        for (let sign = tokens.shift(); sign && sign !== ')'; sign = tokens.shift()) {
          value = (sign === '^' ? builder.xor : builder.and)(value, term());
        }
        return value;
      };
      const wire = bracket();
      for (const name of names.split(' = ').slice(0, -1)) named[name] = wire;
    }
    return builder.xorAll(
      range(8).map((i) => named[`q[${i}]`]),
      constant(0x63, 8),
    );
  };
}

/** AES-128 of a key and a block, each a big-endian number, in 640 ANDs a round. */
export function aes128(rounds = 10) {
  const builder = new Builder(128, 128);
  const [{ xor, xorAll }, sbox] = [builder, sboxOf(builder)];
  const double = (byte) => byte.map((_, i) => xor(i > 0 && byte[i - 1], (0x1b >> i) & 1 ? byte[7] : false));
  const mix = (state) =>
    range(4).flatMap((c) => {
      const column = state.slice(4 * c, 4 * c + 4);
      const pairs = column.map((byte, r) => xorAll(byte, column[(r + 1) % 4]));
      return pairs.map((pair, r) => xorAll(double(pair), column[(r + 1) % 4], pairs[(r + 2) % 4]));
    });

  const [key, block] = builder.inputs.map((wires) => split(wires, 8));
  let [state, roundConstant] = [block.map((byte, i) => xorAll(byte, key[i])), constant(1, 8)];
  for (let round = 1; round <= rounds; round++, roundConstant = double(roundConstant)) {
    const word = [13, 14, 15, 12].map((i) => sbox(key[i]));
    word[0] = xorAll(word[0], roundConstant);
    for (const i of range(16)) key[i] = xorAll(key[i], i < 4 ? word[i] : key[i - 4]);
    const shifted = range(16).map((i) => sbox(state[(i + 4 * (i % 4)) % 16]));
    state = (round < rounds ? mix(shifted) : shifted).map((byte, i) => xorAll(byte, key[i]));
  }
  return builder.finish(join(state));
}

/** SHA-256 of a message that fills one block with its padding. The inputs are the block's two big-endian halves. */
export function sha256() {
  const builder = new Builder(256, 256);
  const { add, and, xor, xorAll, majority } = builder;
  const primes = range(312).filter((n) => n > 1 && range(n).every((d) => d < 2 || n % d > 0));
  const fraction = (root) => constant(Math.floor((root % 1) * 2 ** 32), 32);
  const rotate = (x, n) => [...x.slice(n), ...x.slice(0, n)];
  const shift = (x, n) => [...x.slice(n), ...constant(0, n)];
  const bigSigma = (x, ...amounts) => xorAll(...amounts.map((n) => rotate(x, n)));
  const sigma = (x, first, second, third) => xorAll(bigSigma(x, first, second), shift(x, third));

  const w = builder.inputs.flatMap((wires) => split(wires, 32));
  const start = primes.slice(0, 8).map((prime) => fraction(Math.sqrt(prime)));
  let state = start;
  for (const [t, prime] of primes.entries()) {
    w[t] ??= [sigma(w[t - 2], 17, 19, 10), w[t - 7], sigma(w[t - 15], 7, 18, 3), w[t - 16]].reduce(add);
    const [a, b, c, d, e, f, g, h] = state;
    const choice = e.map((bit, i) => xor(g[i], and(bit, xor(f[i], g[i]))));
    const t1 = [h, fraction(Math.cbrt(prime)), bigSigma(e, 6, 11, 25), choice, w[t]].reduce(add);
    const t2 = add(
      bigSigma(a, 2, 13, 22),
      a.map((bit, i) => majority(bit, b[i], c[i])),
    );
    state = [add(t1, t2), a, b, c, add(d, t1), e, f, g];
  }
  return builder.finish(join(state.map((word, i) => add(word, start[i]))));
}

/**
 * Gates of every kind on random wires, in Bristol Fashion.
 * @param below Gives a random whole number below its argument.
 */
export function randomCircuit(below, { inputs, outputs, gates, kinds = 'XOR XOR AND AND MAND INV NOT EQ EQW' }) {
  const names = kinds.split(' ');
  let wires = inputs.reduce((a, b) => a + b);
  const lines = range(gates).map(() => {
    const kind = names[below(names.length)];
    const sets = kind === 'MAND' ? 1 + below(4) : 1;
    // Half of the wires are recent ones, which makes the circuit deep.
    const pick = () => (kind === 'EQ' ? below(2) : wires - 1 - below(below(2) ? wires : Math.min(wires, 8)));
    const reads = range(/XOR|AND/.test(kind) ? 2 * sets : 1).map(pick);
    return [reads.length, sets, ...reads, ...range(sets).map(() => wires++), kind].join(' ');
  });
  const list = (widths) => [widths.length, ...widths].join(' ');
  return [`${gates} ${wires}`, list(inputs), list(outputs), '', ...lines, ''].join('\n');
}
