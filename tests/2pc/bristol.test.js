import { Circuit } from 'helix-ot/2pc';
import { describe, expect, test } from 'vitest';
import { range } from '../support/range.js';
import { comparison, randomCircuit } from './circuits.js';
import { evaluate, read } from './model.js';
import { numbersFrom } from './support.js';

const HALF_ADDER = '2 4\n2 1 1\n1 2\n\n2 1 0 1 2 XOR\n2 1 0 1 3 AND\n';
const truthTable = (circuit) => range(4, (i) => circuit.evaluate([BigInt(i & 1), BigInt(i >> 1)])[0]);

test.each([
  ['Bristol Fashion', HALF_ADDER],
  ['the old format', HALF_ADDER.replace('2 1 1\n1 2', '1 1   2')],
  ['CRLF and a byte order mark', `\ufeff${HALF_ADDER.replaceAll('\n', '\r\n')}`],
  ['CR alone', HALF_ADDER.replaceAll('\n', '\r')],
  ['tabs, blank lines and no last break', `\n${HALF_ADDER.replaceAll(' ', '\t ').replaceAll('\n', ' \n\n').trim()}`],
  ['lower case', HALF_ADDER.toLowerCase()],
  ['wires that nothing uses', '2 67108864\n2 1 1\n1 2\n2 1 0 1 67108862 XOR\n2 1 0 1 67108863 AND'],
])('reads %s', (_, text) => {
  const circuit = Circuit.parse(text);
  expect(circuit).toMatchObject({ inputs: [1, 1], outputs: [2], andGates: 1 });
  expect(truthTable(circuit)).toEqual([0n, 1n, 1n, 2n]);
});

test('reads every kind of gate', () => {
  const gates = ['1 1 0 2 EQ', '1 1 1 3 EQ', '1 1 0 4 EQW', '1 1 0 5 INV', '1 1 1 6 NOT', '4 2 0 5 1 6 7 8 MAND'];
  const circuit = Circuit.parse(['6 9', '2 1 1', '1 7', ...gates].join('\n'));
  expect(truthTable(circuit)).toEqual([0b1011010n, 0b0010110n, 0b0001010n, 0b0100110n]);
});

test('compares numbers past 64 bits', () => {
  const circuit = Circuit.parse(comparison(70).old);
  expect([-1n, 0n, 1n].map((step) => circuit.evaluate([2n ** 69n + step, 2n ** 69n])[0])).toEqual([0n, 0n, 1n]);
});

describe('refuses', () => {
  const withLine = (number, line) =>
    HALF_ADDER.split('\n')
      .with(number - 1, line)
      .join('\n');

  test.each([
    ['', 'line 1 of the circuit: expected the counts'],
    [withLine(1, '2 4 4'), 'line 1 of the circuit: expected the counts'],
    [withLine(1, '2 67108865'), 'line 1 of the circuit: a circuit has at most 67108864 wires'],
    [withLine(1, `2 ${'9'.repeat(400)}`), 'line 1 of the circuit: a circuit has at most'],
    [withLine(1, '5 4'), 'line 1 of the circuit: there are more gates than wires'],
    [withLine(1, '3 4'), "line 6 of the circuit: the text ends after 2 of the header's 3 gates"],
    [withLine(1, '1 4'), 'line 6 of the circuit: the header counts only 1 gates'],
    [withLine(1, '2 5'), 'line 6 of the circuit: the text ends, and output wire 4 is never set'],
    [withLine(2, '3 1 1'), 'line 2 of the circuit: expected the count of inputs'],
    [withLine(2, '2 1 4'), 'line 2 of the circuit: there are more input wires than wires'],
    [withLine(3, '2 2'), 'line 3 of the circuit: expected the count of outputs'],
    ['0 2000000\n1 1048577\n1 1', 'line 2 of the circuit: a circuit has at most 1048576 input wires'],
    ['0 2000000\n1 1\n1 1048577', 'line 3 of the circuit: a circuit has at most 1048576 output wires'],
    [withLine(5, '2 1 0 1 2 OR'), 'line 5 of the circuit: "OR" is no kind of gate'],
    [withLine(5, '2 1 0 1 2'), 'line 5 of the circuit: the gate has no kind'],
    [withLine(5, '2 1 0 -1 2 XOR'), 'line 5 of the circuit: "-1" is not a whole number'],
    [withLine(5, '2 1 0x0 1 2 XOR'), 'line 5 of the circuit: "0x0" is not a whole number'],
    [withLine(5, '1 1 0 2 XOR'), 'line 5 of the circuit: the counts of wires are wrong for XOR'],
    [withLine(5, '2 1 0 1 XOR'), 'line 5 of the circuit: the counts of wires are wrong for XOR'],
    [withLine(5, '0 0 MAND'), 'line 5 of the circuit: the counts of wires are wrong for MAND'],
    [withLine(5, '4 2 0 2 1 1 2 3 MAND'), 'line 5 of the circuit: wire 2 is read before it is set'],
    [withLine(5, '1 1 2 2 EQ'), 'line 5 of the circuit: the input of EQ must be 0 or 1'],
    [withLine(5, '2 1 0 3 2 XOR'), 'line 5 of the circuit: wire 3 is read before it is set'],
    [withLine(5, '2 1 0 1 4 XOR'), 'line 5 of the circuit: wire 4 is out of range'],
    [withLine(5, '2 1 0 1 1 XOR'), 'line 5 of the circuit: wire 1 is set twice'],
    [withLine(6, '2 1 0 1 2 AND').replaceAll('\n', '\r\n'), 'line 6 of the circuit: wire 2 is set twice'],
  ])('%j', (text, message) => {
    expect(() => Circuit.parse(text)).toThrow(RangeError);
    expect(() => Circuit.parse(text)).toThrow(message);
  });

  test('bytes in place of text', () => {
    expect(() => Circuit.parse(Buffer.from(HALF_ADDER))).toThrow(TypeError);
  });

  test('the largest header, without setting memory aside for it', () => {
    const before = process.memoryUsage().arrayBuffers;
    expect(() => Circuit.parse('67108864 67108864\n1 1048576\n1 1048576\n')).toThrow('the text ends after 0');
    expect(process.memoryUsage().arrayBuffers - before).toBeLessThan(100_000);
  });
});

test('a fuzzed text is refused with its line, or means what the model reads', () => {
  const below = numbersFrom('fuzz');
  const pieces = [
    '',
    ' ',
    '\n',
    '0',
    '1',
    '2',
    '9',
    '17',
    '4294967296',
    '-',
    '.',
    'e',
    'XOR',
    'AND',
    'MAND',
    'EQ',
    'é',
  ];
  const outcomes = { read: 0, refused: 0 };
  for (let run = 0; run < 5000; run++) {
    let text = randomCircuit(below, { inputs: [2, 3], outputs: [2], gates: 2 + below(6) });
    for (let changes = 1 + below(2); changes > 0; changes--) {
      const at = below(text.length);
      text = text.slice(0, at) + pieces[below(pieces.length)] + text.slice(at + below(3));
    }
    let circuit;
    try {
      circuit = Circuit.parse(text);
    } catch (error) {
      if (!(error instanceof RangeError && /^line \d+ of the circuit: /.test(error.message))) throw error;
      outcomes.refused++;
      continue;
    }
    // The model takes single spaces and no leading zeros. All ones can be had at any width.
    const model = read(text.replace(/ +/g, ' ').replace(/\b0+(?=\d)/g, ''));
    const outputs = circuit.evaluate(circuit.inputs.map((width) => 2n ** BigInt(width) - 1n));
    const bits = outputs.flatMap((value, i) => range(circuit.outputs[i], (bit) => Number((value >> BigInt(bit)) & 1n)));
    expect(bits, text).toEqual(
      evaluate(
        model,
        range(model.inputWires, () => 1),
      ),
    );
    outcomes.read++;
  }
  expect(Math.min(outcomes.read, outcomes.refused)).toBeGreaterThan(150);
});
