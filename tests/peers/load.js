export const PEERS = 'the Rust peers (node tests/peers/build.js)';

/** The Rust crates, with the methods of `Primitives`, or undefined if they have not been built. */
export async function loadPeers() {
  const built = await import('../../build/peers/index.js').catch(() => undefined);
  if (!built) return undefined;
  const peers = await built.load();
  /** Copies a returned struct out of WebAssembly memory, and frees it. */
  const take = (struct, ...fields) => {
    const copy = Object.fromEntries(fields.map((field) => [field, struct[field]]));
    struct.free();
    return copy;
  };
  return {
    ...peers,
    mlKem768KeyGen: (seeds) => take(peers.mlKem768KeyGen(seeds), 'publicKeys', 'secretKeys'),
    mlKem768Encaps: (keys, coins) => take(peers.mlKem768Encaps(keys, coins), 'ciphertexts', 'secrets'),
  };
}
