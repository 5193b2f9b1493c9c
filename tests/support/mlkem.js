// The encodings of ML-KEM-768 and the OT on it, in plain arithmetic on @noble. It shares nothing with the kernels.
import { shake256 } from '@noble/hashes/sha3.js';
import { ml_kem768 } from '@noble/post-quantum/ml-kem.js';

export const Q = 3329;

export const join = (parts) => new Uint8Array(Buffer.concat(parts));
export const split = (bytes, size) =>
  Array.from({ length: bytes.length / size }, (_, i) => bytes.slice(i * size, (i + 1) * size));

export function encode(numbers, bits = 12) {
  const bytes = new Uint8Array((numbers.length * bits) / 8);
  for (let at = 0; at < 8 * bytes.length; at++) {
    bytes[at >> 3] |= ((numbers[Math.floor(at / bits)] >> (at % bits)) & 1) << (at & 7);
  }
  return bytes;
}

export const decode = (bytes) => split(bytes, 3).flatMap(([a, b, c]) => [a + 256 * (b & 15), (b >> 4) + 16 * c]);

function integer(value, length) {
  const bytes = Buffer.alloc(length);
  bytes.writeUInt32LE(value);
  return bytes;
}

function xof(dkLen, label, ...values) {
  const fields = [Buffer.from(`ot1/${label}`), ...values.map((x) => (typeof x === 'number' ? integer(x, 8) : x))];
  return shake256(join(fields.flatMap((field) => [integer(field.length, 4), field])), { dkLen });
}

const toVector = (bytes) =>
  split(bytes, 32).flatMap((chunk) => {
    let x = chunk.reduceRight((sum, byte) => 256n * sum + BigInt(byte), 0n);
    return Array.from({ length: 12 }, () => {
      x = BigInt.asUintN(256, x) * BigInt(Q);
      return Number(x >> 256n);
    });
  });

const offset = (sid, i, b, rho, r) => toVector(xof(2048, 'kem-h', sid, i, b, rho, r));

export const parseRequest = (request) => ({ rho: request.slice(0, 32), r: split(request.subarray(32), 1152) });

export function keyOf(sid, i, b, request, reply, secret) {
  const { rho, r } = parseRequest(request);
  return xof(16, 'kem-k', sid, i, b, rho, ...r, ...split(reply, 1088), secret);
}

export function modelRequest(sid, i, choice, randomness) {
  const { publicKey, secretKey } = ml_kem768.keygen(randomness.slice(0, 64));
  const [t, rho] = [decode(publicKey.subarray(0, 1152)), publicKey.subarray(1152)];
  const decoy = encode(toVector(randomness.subarray(64)));
  const real = encode(offset(sid, i, choice, rho, decoy).map((x, j) => (t[j] - x + Q) % Q));
  return { request: join(choice ? [rho, decoy, real] : [rho, real, decoy]), state: secretKey };
}

export function modelReply(sid, i, request, coins) {
  const { rho, r } = parseRequest(request);
  const branches = split(coins, 32).map((coin, b) => {
    const shift = offset(sid, i, b, rho, r[1 - b]);
    return ml_kem768.encapsulate(join([encode(decode(r[b]).map((x, j) => (x + shift[j]) % Q)), rho]), coin);
  });
  const reply = join(branches.map(({ cipherText }) => cipherText));
  return { reply, keys: branches.map(({ sharedSecret }, b) => keyOf(sid, i, b, request, reply, sharedSecret)) };
}

export const modelFinish = (sid, i, choice, state, request, reply) =>
  keyOf(sid, i, choice, request, reply, ml_kem768.decapsulate(split(reply, 1088)[choice], state));
