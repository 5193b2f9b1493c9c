// The fillers and blinds of an unlock. The same ones make the same request, which the sender does not charge twice.
import { toHex, wipe } from '../../../util/bytes.js';
import { pacer } from '../../../util/pace.js';
import { randomBytes } from '../../../util/random.js';
import type { Scope } from '../../../util/scope.js';
import { type Hasher, xof } from '../../../util/xof.js';
import { UNIFORM_BYTES } from '../../../voprf/sizes.js';
import { HASH_BYTES } from '../../format/manifest.js';
import type { Lookup } from '../steps.js';

/** How long the blinds of a call that failed wait for the same call to be made again. */
const KEPT_MS = 300_000;

export interface Blinds {
  /** The hashed keys, and then the fillers. */
  inputs: Uint8Array;
  blinds: Uint8Array;
}

/** A receipt gives the same fillers and blinds on any day, so nothing need be kept. */
export async function blindsOfReceipt(
  kernels: Hasher,
  { scope, query }: Lookup,
  receipt: Uint8Array,
  publicKey: Uint8Array,
  hashedKeys: Uint8Array,
): Promise<Blinds> {
  const [inputs, blinds] = [new Uint8Array(query.padded * HASH_BYTES), new Uint8Array(query.padded * UNIFORM_BYTES)];
  scope.defer(() => wipe(inputs, blinds));
  const pause = pacer();
  inputs.set(hashedKeys);
  for (let i = query.count; i < query.padded; i++, await pause()) {
    inputs.set(xof(kernels, HASH_BYTES, 'replica1/filler', receipt, i), i * HASH_BYTES);
  }
  // The hash of all the inputs is in every blind, so the sender can see a whole repeat but no overlap.
  const all = xof(kernels, HASH_BYTES, 'replica1/inputs', inputs);
  for (let i = 0; i < query.padded; i++, await pause()) {
    blinds.set(xof(kernels, UNIFORM_BYTES, 'replica1/blind', receipt, publicKey, all, i), i * UNIFORM_BYTES);
  }
  return { inputs, blinds };
}

interface Drawn extends Blinds {
  /** A hash of all that makes two calls identical. */
  id: string;
  /** The call that is using them, or that last did. */
  user: Lookup;
  expiry?: ReturnType<typeof setTimeout>;
}

/**
 * Draws random fillers and blinds, and keeps those of a call that failed before any answer was checked. After a check
 * they are dropped whatever its result, since a repeat that the sender can recognise would then tell it the result.
 */
export class RandomBlinds {
  readonly #kernels: Hasher;
  readonly #drawn = new Set<Drawn>();

  /** @param receiver They are all wiped when this ends. */
  constructor(kernels: Hasher, receiver: Scope) {
    this.#kernels = kernels;
    receiver.defer(() => this.#drawn.forEach(this.#drop));
  }

  for(lookup: Lookup, publicKey: Uint8Array, hashedKeys: Uint8Array): Blinds {
    const { padded } = lookup.query;
    const id = toHex(xof(this.#kernels, HASH_BYTES, 'replica1/call', publicKey, padded, lookup.subject ?? hashedKeys));
    const identical = [...this.#drawn].filter((drawn) => drawn.id === id);
    const own = identical.find(({ user }) => user === lookup);
    if (own) return own;

    const drawn = identical.find(({ user }) => user.scope.ended) ?? this.#draw(id, lookup, hashedKeys);
    clearTimeout(drawn.expiry);
    drawn.user = lookup;
    lookup.scope.defer(() => {
      if (lookup.checked || !this.#drawn.has(drawn)) return this.#drop(drawn);
      drawn.expiry = setTimeout(this.#drop, KEPT_MS, drawn);
      drawn.expiry.unref?.(); // It must not keep a Node process alive.
    });
    return drawn;
  }

  #draw(id: string, user: Lookup, hashedKeys: Uint8Array): Drawn {
    const { padded } = user.query;
    const drawn = { id, user, inputs: randomBytes(padded * HASH_BYTES), blinds: randomBytes(padded * UNIFORM_BYTES) };
    drawn.inputs.set(hashedKeys);
    this.#drawn.add(drawn);
    return drawn;
  }

  #drop = (drawn: Drawn): void => {
    clearTimeout(drawn.expiry);
    wipe(drawn.inputs, drawn.blinds);
    this.#drawn.delete(drawn);
  };
}
