// A deck and a replica that stay connected while their page is suspended.
import { connect, text } from 'helix-ot';

export async function open({ sender, replicaSender, ...options }) {
  const deck = await connect({ sender: new URL('keys', sender), decode: text, ...options });
  const replica = await connect({ sender: new URL('replica', replicaSender), decode: text, ...options });
  globalThis.lookUp = () => Promise.all([deck.lookup('key 1'), replica.lookup('key 2')]);
}
