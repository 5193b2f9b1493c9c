// Reads Bristol Fashion, and the older Bristol format, into XOR and AND gates.

const MAX_WIRES = 2 ** 26;
/** The limit for input wires, and for output wires. */
export const MAX_END_WIRES = 2 ** 20;
/** A gate takes at least three digits and their spaces. */
const LEAST_GATE_LENGTH = 6;

/** How many wires each kind of gate reads for each that it sets. */
const ARITIES = { XOR: 2, AND: 2, MAND: 2, INV: 1, NOT: 1, EQ: 1, EQW: 1 };
const KINDS = new Map(Object.entries(ARITIES).map(([kind, arity]) => [kind, { kind, arity }]));

/** Wire 0 is the constant 1, the inputs follow, and each gate makes the next wire. */
export interface Netlist {
  /** The width of each value. */
  inputs: number[];
  outputs: number[];
  inputWires: number;
  outputWires: Uint32Array;
  /** The file's own number for its first output wire. */
  outputAddress: number;
  /** Two words for each gate: twice its first input, plus 1 for an AND, and then its second input. */
  gates: Uint32Array;
  ands: number;
}

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);
const isSpace = (code: number): boolean => code <= 0x20 || code === 0xa0 || code === 0xfeff;
const isDigit = (code: number): boolean => code >= 0x30 && code <= 0x39;
/** Past the end there are line breaks. */
const codeAt = (text: string, at: number): number => (at < text.length ? text.charCodeAt(at) : 0x0a);
const isCrLf = (text: string, at: number): boolean => text.charCodeAt(at) === 0x0d && codeAt(text, at + 1) === 0x0a;
const isBreak = (code: number): boolean => code === 0x0a || code === 0x0d;

/** Cutting a string out of the text, and hashing it to find its kind, would take as long as the rest of its line. */
function wordAt(text: string, start: number, end: number): string {
  if (end - start === 3) {
    if (text.startsWith('XOR', start)) return 'XOR';
    if (text.startsWith('AND', start)) return 'AND';
    if (text.startsWith('INV', start)) return 'INV';
  }
  return text.slice(start, end);
}

/** Steps through the lines that are not blank. Splitting the text would take many times its size, and its time. */
class Lines {
  /** The current line is the first `count` of these numbers, and then a word or nothing. */
  readonly numbers: number[] = [];
  count = 0;
  word = '';
  readonly #text: string;
  #at = 0;
  #line = 1;

  constructor(text: string) {
    this.#text = text;
  }

  /** Returns false at the end of the text. */
  next(): boolean {
    const [text, numbers] = [this.#text, this.numbers];
    let at = this.#at;
    let code = codeAt(text, at);
    let breaks = 0;
    this.count = 0;
    this.word = '';
    for (; isSpace(code); code = codeAt(text, ++at)) {
      if (at >= text.length) return false;
      if (isBreak(code) && !isCrLf(text, at)) breaks++;
    }
    this.#line += breaks;
    while (!isBreak(code)) {
      if (this.word) this.fail(`${quote(this.word)} is not a whole number in plain decimal`);
      const start = at;
      let number = 0;
      for (; isDigit(code); code = codeAt(text, ++at)) number = 10 * number + code - 0x30;
      if (isSpace(code)) numbers[this.count++] = number;
      else {
        while (!isSpace(code)) code = codeAt(text, ++at);
        this.word = wordAt(text, start, at);
      }
      while (isSpace(code) && !isBreak(code)) code = codeAt(text, ++at);
    }
    this.#at = at;
    return true;
  }

  /** Looks ahead, and stays on the current line. */
  nextEndsInNumber(): boolean {
    const [at, line] = [this.#at, this.#line];
    const found = this.next() && !this.word;
    [this.#at, this.#line] = [at, line];
    return found;
  }

  fail(fault: string): never {
    throw new RangeError(`line ${this.#line} of the circuit: ${fault}`);
  }
}

const quote = (word: string): string => JSON.stringify(word.slice(0, 20));

/** A file is Bristol Fashion if its third line ends in a number. In the old format that line is a gate. */
function readHeader(lines: Lines) {
  const widthsOf = (what: string, [count, ...widths]: number[]): number[] =>
    count === widths.length ? widths : lines.fail(`expected the count of ${what}, and then each one's width`);

  if (!lines.next() || lines.word || lines.count !== 2) lines.fail('expected the counts of gates and wires');
  const [gateLines, wires] = lines.numbers;
  if (wires > MAX_WIRES) lines.fail(`a circuit has at most ${MAX_WIRES} wires`);
  if (gateLines > wires) lines.fail('there are more gates than wires for them to set');
  const checkWidths = (what: string, widths: number[]): number[] => {
    if (sum(widths) > MAX_END_WIRES) lines.fail(`a circuit has at most ${MAX_END_WIRES} ${what} wires`);
    return sum(widths) > wires ? lines.fail(`there are more ${what} wires than wires`) : widths;
  };

  if (!lines.next() || lines.word) lines.fail('expected the widths of the inputs');
  const second = lines.numbers.slice(0, lines.count);
  if (!lines.nextEndsInNumber()) {
    if (second.length !== 3) lines.fail("expected two inputs' widths and the output's, or a line of outputs to follow");
    const [inputs, outputs] = [checkWidths('input', second.slice(0, 2)), checkWidths('output', second.slice(2))];
    return { gateLines, wires, inputs, outputs };
  }
  const inputs = checkWidths('input', widthsOf('inputs', second));
  lines.next();
  return {
    gateLines,
    wires,
    inputs,
    outputs: checkWidths('output', widthsOf('outputs', lines.numbers.slice(0, lines.count))),
  };
}

/** @throws RangeError that names the line, if the text is not a circuit. */
export function parseBristol(text: string): Netlist {
  const lines: Lines = new Lines(text);
  const { gateLines, wires, inputs, outputs } = readHeader(lines);
  const inputWires = sum(inputs);
  // The header may lie, so only the text's length sets memory aside.
  const gates = new Uint32Array(2 * Math.min(wires, Math.floor(text.length / LEAST_GATE_LENGTH)));
  /** For each of the file's wires that a gate has set, one more than our number for it. */
  const names: Record<number, number> = wires <= text.length ? new Uint32Array(wires) : {};
  let [count, ands] = [0, 0];

  const isSet = (wire: number): boolean => wire < inputWires || names[wire] > 0;
  const checkRange = (wire: number): number =>
    wire < wires ? wire : lines.fail(`wire ${wire} is out of range, as the header counts ${wires}`);
  const read = (wire: number): number => {
    if (!isSet(checkRange(wire))) lines.fail(`wire ${wire} is read before it is set`);
    return wire < inputWires ? wire + 1 : names[wire] - 1;
  };
  const add = (and: 0 | 1, a: number, b: number): number => {
    gates[2 * count] = 2 * a + and;
    gates[2 * count + 1] = b;
    ands += and;
    return inputWires + ++count;
  };
  const make = (kind: string, a: number, b: number): number => {
    if (kind === 'XOR') return add(0, read(a), read(b));
    if (kind === 'AND' || kind === 'MAND') return add(1, read(a), read(b));
    if (kind === 'EQW') return read(a);
    if (kind !== 'EQ') return add(0, read(a), 0);
    if (a > 1) lines.fail('the input of EQ must be 0 or 1');
    return a === 1 ? 0 : add(0, 0, 0);
  };

  for (let line = 0; line < gateLines; line++) {
    if (!lines.next()) lines.fail(`the text ends after ${line} of the header's ${gateLines} gates`);
    const { numbers, word } = lines;
    const known = KINDS.get(word) ?? KINDS.get(word.toUpperCase());
    const { kind, arity } = known ?? lines.fail(word ? `${quote(word)} is no kind of gate` : 'the gate has no kind');
    const ins = numbers[0];
    const outs = numbers[1];
    if (!(kind === 'MAND' ? outs > 0 : outs === 1) || ins !== arity * outs || lines.count !== 2 + ins + outs) {
      lines.fail(`the counts of wires are wrong for ${kind}`);
    }
    // The gates of a MAND are side by side, so none may read another's output.
    if (outs > 1) numbers.slice(2, 2 + ins).forEach(read);
    for (let i = 0; i < outs; i++) {
      const made = make(kind, numbers[2 + i], numbers[2 + outs + i]);
      const wire = numbers[2 + ins + i];
      if (isSet(checkRange(wire))) lines.fail(`wire ${wire} is set twice`);
      names[wire] = made + 1;
    }
  }
  if (lines.next()) lines.fail(`the header counts only ${gateLines} gates`);

  const outputAddress = wires - sum(outputs);
  for (let wire = outputAddress; wire < wires; wire++) {
    if (!isSet(wire)) lines.fail(`the text ends, and output wire ${wire} is never set`);
  }
  const outputWires = new Uint32Array(sum(outputs)).map((_, i) => read(outputAddress + i));
  return { inputs, outputs, inputWires, outputWires, outputAddress, gates: gates.slice(0, 2 * count), ands };
}
