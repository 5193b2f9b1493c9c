import { bytesToNumberLE, numberToBytesLE } from '@noble/curves/utils.js';

export const P = 2n ** 255n - 19n;
export const L = 2n ** 252n + 27742317777372353535851937790883648493n;

export const toBytes = (number) => numberToBytesLE(number, 32);
export const toNumber = bytesToNumberLE;

const around = (number) => [number - 1n, number, number + 1n];
const repeated = (digits) => BigInt(`0x${digits.repeat(64 / digits.length)}`);

/** Where a reduction, a clamp or a signed digit changes its behaviour. */
export const EDGE_NUMBERS = [
  ...[1n, 8n, L, 2n * L, 7n * L, 8n * L, 15n * L, P, 2n ** 254n, 2n ** 255n, 2n ** 255n + L, 2n ** 255n + P].flatMap(
    around,
  ),
  ...['7', '8', '9', 'f', '78', '0f'].map(repeated),
];
