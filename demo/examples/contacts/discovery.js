// The protocol, with no I/O. The server publishes a tag for each member, and a client learns the tags of its own contacts.

/** @import { Evaluation, Voprf } from 'helix-ot/voprf' */

/** The most contacts in one request. */
export const MAX_CONTACTS = 1000;

const encoder = new TextEncoder();

/**
 * A tag is the first 8 of an output's 64 bytes.
 * @param {Uint8Array} outputs
 */
const tagsOf = (outputs) => new BigUint64Array(outputs.slice().buffer).filter((_, i) => i % 8 === 0);

/**
 * The server's list. It is sorted, so that a tag's place says nothing of its member.
 * @param {Voprf} voprf
 * @param {Uint8Array} secretKey
 * @param {string[]} members
 */
export function publishTags(voprf, secretKey, members) {
  const inputs = members.map((member) => encoder.encode(member));
  return tagsOf(voprf.evaluate(secretKey, inputs)).sort();
}

/**
 * The contacts that are members. `ask` carries the blinded contacts to the server, and brings its answer back.
 * @param {Voprf} voprf
 * @param {{ publicKey: Uint8Array, tags: Set<bigint> }} directory
 * @param {string[]} contacts
 * @param {(blinded: Uint8Array) => Evaluation | Promise<Evaluation>} ask
 */
export async function discover(voprf, { publicKey, tags }, contacts, ask) {
  const inputs = contacts.map((contact) => encoder.encode(contact));
  const { blinded, finalize } = voprf.blind(inputs, { publicKey });
  // This throws unless the server used the key that it published. Under another, every contact would look absent.
  const found = tagsOf(finalize(await ask(blinded)));
  return contacts.filter((_, i) => tags.has(found[i]));
}
