// Lookups whose cost to the page is watched from outside.
import { connect } from 'helix-ot';
import { loadCurve25519 } from 'helix-ot/primitives';

const firstWord = (row) => new DataView(row.buffer, row.byteOffset).getUint32(0, true);

export async function largeLookups({ sender, helper, security }) {
  const table = await connect({ sender: new URL('large', sender), helper, security, decode: firstWord });
  const rows = [await table.get(1_000_000), ...(await table.getMany([7, 2 ** 20 - 1]))];
  await table.close();
  return { backend: table.backend, rows };
}

/** Makes public keys one call at a time, and never yields. */
export async function manyKeys({ count }) {
  const { x25519Base } = await loadCurve25519();
  let bytes = 0;
  for (let i = 0; i < count; i++) bytes += x25519Base(new Uint8Array(32)).length;
  return bytes;
}

export async function manyLookups({ sender, helper }) {
  const memories = [];
  const { instantiate } = WebAssembly;
  WebAssembly.instantiate = async (module) => {
    const instance = await instantiate(module);
    memories.push(instance.exports.memory);
    return instance;
  };
  const table = await connect({ sender: new URL('records', sender), helper });
  const sizes = [];
  let right = 0;
  for (let i = 0; i < 1000; i++) {
    const [record] = i % 2 ? await table.getMany([i, 0]) : [await table.get(i)];
    if (new TextDecoder().decode(record) === `record ${i}`) right++;
    sizes.push(memories[0].buffer.byteLength);
  }
  await table.close();
  return { right, sizes, buffers: memories.map(({ buffer }) => buffer.constructor.name) };
}
