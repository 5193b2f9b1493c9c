// What a lookup with one server draws from SHAKE256: the format's public polynomials, and a seed's secret and coins.
import { LATTICE_COINS_LEN, LATTICE_SECRET_LEN } from '../../../kernels/generated/lattice.js';
import { littleEndian } from '../../../util/bytes.js';
import { type Hasher, xof } from '../../../util/xof.js';
import { DEGREE, KEY_BYTES } from '../../format/rows.js';

/** In this protocol a number is a field of four bytes. */
const fieldOf = (number: number): Uint8Array => littleEndian(number, 4);

export class Expander {
  readonly #hasher: Hasher;
  /** Every table uses the same ones, and the largest uses 2 MiB of them. */
  readonly #polynomials = new Map<string, Uint8Array>();

  constructor(hasher: Hasher) {
    this.#hasher = hasher;
  }

  keyPolynomial(key: number): Uint8Array {
    return this.#polynomial(KEY_BYTES, 'pir1/key', key);
  }

  /** The polynomial that hides a half's rows from `first` on, which is a multiple of the degree. */
  rowPolynomial(half: number, first: number): Uint8Array {
    return this.#polynomial(DEGREE * Uint32Array.BYTES_PER_ELEMENT, 'pir1/row', half, first / DEGREE);
  }

  secret(seed: Uint8Array): Uint8Array {
    return xof(this.#hasher, LATTICE_SECRET_LEN, 'pir1/secret', seed);
  }

  keyCoins(seed: Uint8Array, key: number): Uint8Array {
    return this.#coins(seed, key, DEGREE);
  }

  /** The halves' streams of coins come after the two keys'. */
  rowCoins(seed: Uint8Array, half: number, rows: number): Uint8Array {
    return this.#coins(seed, 2 + half, rows);
  }

  #coins(seed: Uint8Array, stream: number, errors: number): Uint8Array {
    return xof(this.#hasher, errors * LATTICE_COINS_LEN, 'pir1/error', seed, fieldOf(stream));
  }

  #polynomial(length: number, label: string, ...numbers: number[]): Uint8Array {
    const name = `${label} ${numbers}`;
    const polynomial = this.#polynomials.get(name) ?? xof(this.#hasher, length, label, ...numbers.map(fieldOf));
    this.#polynomials.set(name, polynomial);
    return polynomial;
  }
}
