// The linear codes that spread a choice over the matrix's columns. Any two codewords differ in at least 128 places.

export interface Code {
  /** The bits in a choice. */
  bits: number;
  /** The length of a codeword, in units of 128 bits. */
  bands: number;
  /** The codeword of each bit of a choice, one after another. */
  generator: Uint8Array;
}

function tabulate(bits: number, bands: number, entry: (bit: number, column: number) => number): Code {
  const generator = new Uint8Array(bits * bands * 16);
  for (let at = 0; at < 8 * generator.length; at++) {
    generator[at >> 3] |= entry(Math.floor(at / (128 * bands)), at % (128 * bands)) << (at & 7);
  }
  return { bits, bands, generator };
}

export const repetitionCode = (): Code => tabulate(1, 1, () => 1);

/** The first rows of the Walsh-Hadamard code [256, 8, 128]. */
export const walshHadamardCode = (bits: number): Code => tabulate(bits, 2, (bit, column) => (column >> bit) & 1);

const BCH_LENGTH = 511;
const BCH_DISTANCE = 171;
/** x^9 + x^4 + 1, whose root alpha generates GF(512). */
const BCH_FIELD = 0x211;

/** The least binary polynomial with the roots alpha to alpha^170, lowest coefficient first. */
function bchPolynomial(): number[] {
  const powers = [1];
  while (powers.length < BCH_LENGTH) {
    const doubled = powers[powers.length - 1] << 1;
    powers.push(doubled > BCH_LENGTH ? doubled ^ BCH_FIELD : doubled);
  }
  const logarithms: number[] = [];
  for (const [exponent, power] of powers.entries()) logarithms[power] = exponent;

  // The square of a root of a binary polynomial is a root too.
  const roots = new Set(Array.from({ length: BCH_DISTANCE - 1 }, (_, i) => i + 1));
  for (const root of roots) roots.add((2 * root) % BCH_LENGTH);

  const product = [1];
  for (const root of roots) {
    product.unshift(0);
    for (let i = 1; i < product.length; i++) {
      if (product[i] !== 0) product[i - 1] ^= powers[(logarithms[product[i]] + root) % BCH_LENGTH];
    }
  }
  return product;
}

/** The first rows of the narrow-sense BCH code [511, 76, 171], with a column of zeros added. */
export function bchCode(bits: number): Code {
  const polynomial = bchPolynomial();
  return tabulate(bits, 4, (bit, column) => polynomial[column - bit] ?? 0);
}
