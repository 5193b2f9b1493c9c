import {
  MLKEM_CIPHERTEXT_LEN,
  MLKEM_COINS_LEN,
  MLKEM_KEY_SEED_LEN,
  MLKEM_PUBLIC_KEY_LEN,
  MLKEM_SECRET_KEY_LEN,
  MLKEM_SECRET_LEN,
  type MlkemKernels,
} from '../kernels/generated/mlkem.js';
import { checkBytes, countItems } from '../util/arguments.js';
import { wipe } from '../util/bytes.js';
import { randomBytes } from '../util/random.js';

/** ML-KEM-768 (FIPS 203) on flat batches, item after item. */
export interface MlKemPrimitives {
  /**
   * Derives key pairs: public keys of 1,184 bytes and secret keys of 2,400.
   * @param seeds 64 random bytes for each pair, the standard's d and then z.
   */
  mlKem768KeyGen(seeds: Uint8Array): { publicKeys: Uint8Array; secretKeys: Uint8Array };
  /**
   * Makes a 32-byte secret, and a ciphertext of 1,088 bytes that carries it, for each public key.
   * @param coins 32 random bytes for each key, never used before. Leave them out to have them drawn.
   * @throws RangeError naming the first key that fails the standard's modulus check.
   */
  mlKem768Encaps(publicKeys: Uint8Array, coins?: Uint8Array): { ciphertexts: Uint8Array; secrets: Uint8Array };
  /**
   * Recovers the secret of each ciphertext with the key at the same position. As the standard requires, an altered
   * ciphertext gives an unrelated secret and no error.
   * @throws RangeError naming the first key that fails the standard's hash check.
   */
  mlKem768Decaps(secretKeys: Uint8Array, ciphertexts: Uint8Array): Uint8Array;
}

export function mlKemPrimitives(kernels: MlkemKernels): MlKemPrimitives {
  return {
    mlKem768KeyGen(seeds) {
      const count = countItems('seeds', seeds, MLKEM_KEY_SEED_LEN);
      const publicKeys = new Uint8Array(count * MLKEM_PUBLIC_KEY_LEN);
      const secretKeys = new Uint8Array(count * MLKEM_SECRET_KEY_LEN);
      kernels.mlkemKeygen(publicKeys, secretKeys, seeds, count);
      return { publicKeys, secretKeys };
    },

    mlKem768Encaps(publicKeys, coins) {
      const count = countItems('publicKeys', publicKeys, MLKEM_PUBLIC_KEY_LEN);
      if (coins !== undefined) checkBytes('coins', coins, count * MLKEM_COINS_LEN);
      const ciphertexts = new Uint8Array(count * MLKEM_CIPHERTEXT_LEN);
      const secrets = new Uint8Array(count * MLKEM_SECRET_LEN);
      const used = coins ?? randomBytes(count * MLKEM_COINS_LEN);
      try {
        const status = kernels.mlkemEncaps(ciphertexts, secrets, publicKeys, used, count);
        if (status < 0)
          throw new RangeError(`item ${-1 - status} of publicKeys has a coefficient that is out of range`);
        return { ciphertexts, secrets };
      } finally {
        if (used !== coins) wipe(used);
      }
    },

    mlKem768Decaps(secretKeys, ciphertexts) {
      const count = countItems('secretKeys', secretKeys, MLKEM_SECRET_KEY_LEN);
      checkBytes('ciphertexts', ciphertexts, count * MLKEM_CIPHERTEXT_LEN);
      const secrets = new Uint8Array(count * MLKEM_SECRET_LEN);
      const status = kernels.mlkemDecaps(secrets, secretKeys, ciphertexts, count);
      if (status < 0)
        throw new RangeError(`item ${-1 - status} of secretKeys does not hold the hash of its public key`);
      return secrets;
    },
  };
}
