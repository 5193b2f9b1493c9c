// The model's arithmetic. A polynomial is a Float64Array of whole numbers, which holds a 48-bit word exactly.

export const D = 2048;

export const reduce = (x, modulus) => x - Math.floor(x / modulus) * modulus;
export const centre = (x, modulus) => reduce(x + modulus / 2, modulus) - modulus / 2;

/** The specification's `top(x, bits, keep)`, for each word. */
export function top(words, bits, keep) {
  const [step, modulus] = [2 ** (bits - keep), 2 ** keep];
  const rounded = new Float64Array(words.length);
  for (let k = 0; k < words.length; k++) rounded[k] = reduce(Math.floor(words[k] / step + 0.5), modulus);
  return rounded;
}

/** Sends coefficient k to the power `shift + k * stretch` of X. Neither number is negative. */
function move(x, stretch, shift) {
  const moved = new Float64Array(D);
  for (let k = 0; k < D; k++) {
    const power = (shift + k * stretch) % (2 * D);
    moved[power % D] = power < D ? x[k] : -x[k];
  }
  return moved;
}

export const tau = (x, w) => move(x, w, 0);
export const timesPowerOfX = (x, power) => move(x, 1, power);

/** a + factor * b, with no reduction. */
export function plus(a, b, factor = 1) {
  const sum = new Float64Array(a.length);
  for (let k = 0; k < a.length; k++) sum[k] = a[k] + factor * b[k];
  return sum;
}

export function modulo(words, bits) {
  const [reduced, modulus] = [new Float64Array(words.length), 2 ** bits];
  for (let k = 0; k < words.length; k++) reduced[k] = reduce(words[k], modulus);
  return reduced;
}

// With i for X^(D/2), a polynomial is D/2 complex numbers: its low half holds the real parts. Splitting
// X^2n - r^2 into X^n - r and X^n + r, again and again, leaves its values at the roots. Node 1 is X^(D/2) - i.
const HALF = D / 2;
const ANGLES = [0, Math.PI / 4];
for (let node = 2; node < HALF; node++) ANGLES[node] = (ANGLES[node >> 1] + (node & 1) * Math.PI) / 2;
const [COS, SIN] = [Math.cos, Math.sin].map((f) => Float64Array.from(ANGLES, f));

function evaluate(x) {
  for (let n = HALF / 2, node = 1; n >= 1; n >>= 1) {
    for (let start = 0; start < HALF; start += 2 * n, node++) {
      for (let a = start, b = start + n; a < start + n; a++, b++) {
        const re = x[b] * COS[node] - x[HALF + b] * SIN[node];
        const im = x[b] * SIN[node] + x[HALF + b] * COS[node];
        x[b] = x[a] - re;
        x[HALF + b] = x[HALF + a] - im;
        x[a] += re;
        x[HALF + a] += im;
      }
    }
  }
  return x;
}

/** Undoes `evaluate`, but for a factor of D/2. */
function interpolate(x) {
  for (let n = 1; n < HALF; n *= 2) {
    for (let start = 0, node = HALF / (2 * n); start < HALF; start += 2 * n, node++) {
      for (let a = start, b = start + n; a < start + n; a++, b++) {
        const re = x[a] - x[b];
        const im = x[HALF + a] - x[HALF + b];
        x[a] += x[b];
        x[HALF + a] += x[HALF + b];
        x[b] = re * COS[node] + im * SIN[node];
        x[HALF + b] = im * COS[node] - re * SIN[node];
      }
    }
  }
}

const LIMB = 2 ** 16;

/**
 * Returns a function that multiplies a polynomial of at most 23 bits by `wide`, modulo 2^bits. `wide` is cut into limbs,
 * so that the floating point's error stays far below a half.
 */
export function multiplierOf(wide, bits) {
  const [modulus, limbs] = [2 ** bits, []];
  for (let weight = 1; weight < modulus; weight *= LIMB) {
    const limb = new Float64Array(D);
    for (let k = 0; k < D; k++) limb[k] = reduce(Math.floor(wide[k] / weight), LIMB);
    limbs.push({ weight, values: evaluate(limb) });
  }
  return (narrow) => {
    const [x, part, product] = [evaluate(new Float64Array(narrow)), new Float64Array(D), new Float64Array(D)];
    for (const { weight, values } of limbs) {
      for (let re = 0, im = HALF; re < HALF; re++, im++) {
        part[re] = x[re] * values[re] - x[im] * values[im];
        part[im] = x[re] * values[im] + x[im] * values[re];
      }
      interpolate(part);
      for (let k = 0; k < D; k++) {
        product[k] = reduce(product[k] + reduce(Math.floor(part[k] / HALF + 0.5) * weight, modulus), modulus);
      }
    }
    return product;
  };
}

export const multiply = (narrow, wide, bits) => multiplierOf(wide, bits)(narrow);

export function pack(words, bits) {
  const bytes = new Uint8Array(Math.ceil((words.length * bits) / 8));
  for (let i = 0, at = 0; i < words.length; i++) {
    for (let bit = 0, rest = words[i]; bit < bits; bit++, at++, rest = Math.floor(rest / 2)) {
      bytes[at >> 3] |= reduce(rest, 2) << (at & 7);
    }
  }
  return bytes;
}

export function unpack(bytes, bits, count) {
  const words = new Float64Array(count);
  for (let i = 0, at = 0; i < count; i++) {
    for (let bit = 0, weight = 1; bit < bits; bit++, at++, weight *= 2) {
      words[i] += ((bytes[at >> 3] >> (at & 7)) & 1) * weight;
    }
  }
  return words;
}
