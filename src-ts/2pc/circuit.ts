import { parseBristol } from './bristol.js';
import { type Program, schedule } from './schedule.js';

/** A value as a byte for each bit, lowest first. */
export function toBits(name: string, value: unknown, width: number): Uint8Array {
  if (typeof value !== 'bigint') throw new TypeError(`${name} must be a bigint`);
  if (value >> BigInt(width) !== 0n) throw new RangeError(`${name} must be from 0 to 2^${width} - 1`);
  // The bit above the highest makes every value's text as long.
  const digits = (value | (1n << BigInt(width))).toString(2);
  return new Uint8Array(width).map((_, i) => digits.charCodeAt(width - i) & 1);
}

export const fromBits = (bits: Uint8Array): bigint => BigInt(`0b0${bits.toReversed().join('')}`);

/** Cuts an array with a byte for each wire into a view for each value. */
export function byValue(wires: Uint8Array, widths: readonly number[]): Uint8Array[] {
  let end = 0;
  return widths.map((width) => {
    end += width;
    return wires.subarray(end - width, end);
  });
}

export function checkList(name: string, list: unknown, values: readonly number[]): asserts list is unknown[] {
  if (!Array.isArray(list)) throw new TypeError(`${name} must be an array`);
  if (list.length !== values.length) {
    throw new RangeError(`${name} must have ${values.length} items for this circuit, not ${list.length}`);
  }
}

/**
 * A Boolean circuit. It is public, and may be run any number of times, by any number of parties.
 * @example
 * const and = Circuit.parse('1 3\n2 1 1\n1 1\n2 1 0 1 2 AND');
 * and.evaluate([1n, 1n]); // [1n]
 */
export class Circuit {
  /** The width of each input value, in bits. */
  readonly inputs: readonly number[];
  /** The width of each output value, in bits. */
  readonly outputs: readonly number[];
  /** The count that a run's time and traffic grow with. */
  readonly andGates: number;
  readonly #program: Program;

  private constructor(program: Program) {
    this.inputs = Object.freeze(program.inputs);
    this.outputs = Object.freeze(program.outputs);
    this.andGates = program.ands;
    this.#program = program;
  }

  /**
   * Reads Bristol Fashion, or the older Bristol format.
   * @throws RangeError that names the line, if the text is not a circuit or passes a limit.
   */
  static parse(text: string): Circuit {
    if (typeof text !== 'string') throw new TypeError('the circuit must be a string');
    return new Circuit(schedule(parseBristol(text)));
  }

  /** @internal */
  static programOf(circuit: Circuit): Program {
    if (!(circuit instanceof Circuit)) throw new TypeError('circuit must come from Circuit.parse');
    return circuit.#program;
  }

  /** In the clear, for tests. A value's bit 0 is its first wire. */
  evaluate(inputs: readonly bigint[]): bigint[] {
    const { gates, inputWires, outputWires } = this.#program;
    checkList('inputs', inputs, this.inputs);
    const wires = new Uint8Array(1 + inputWires + gates.length / 2).fill(1, 0, 1);
    for (const [i, bits] of byValue(wires.subarray(1), this.inputs).entries()) {
      bits.set(toBits(`inputs[${i}]`, inputs[i], bits.length));
    }
    for (let at = 0, wire = 1 + inputWires; at < gates.length; at += 2, wire++) {
      const [a, b] = [wires[gates[at] >> 1], wires[gates[at + 1]]];
      wires[wire] = gates[at] & 1 ? a & b : a ^ b;
    }
    const bits = Uint8Array.from(outputWires, (wire) => wires[wire]);
    return byValue(bits, this.outputs).map(fromBits);
  }
}
