// One real operation from each entry point that runs everywhere, other than the receiver.
import { Circuit, Party } from 'helix-ot/2pc';
import { loadCore } from 'helix-ot/core';
import { baseReceive, baseSend, channelPair, OtReceiver, OtSender } from 'helix-ot/ot';
import { darkMatter } from 'helix-ot/prf';
import { loadPrimitives } from 'helix-ot/primitives';
import { loadVoprf } from 'helix-ot/voprf';

const encode = (text) => new TextEncoder().encode(text);
const decode = (bytes) => new TextDecoder().decode(bytes);
const filled = (length, byte) => new Uint8Array(length).fill(byte);

/** Semi-honest, since a second set of base OTs would be slow where there is no WebAssembly. */
async function circuits() {
  const and = Circuit.parse('1 3\n2 1 1\n1 1\n2 1 0 1 2 AND');
  const setUp = (end, party) => Party.setup(end, { party, security: 'semi-honest' });
  const [g, e] = await Promise.all(channelPair().map(setUp));
  const outputs = await Promise.all([g.run(and, [1n, undefined]), e.run(and, [undefined, 1n])]);
  g.close();
  e.close();
  return outputs.map(String);
}

async function core() {
  const { backend, helix } = await loadCore();
  const { setup, query, respond, filter, retrieve } = helix({ n: 4, length: 3 });
  const indices = Uint32Array.of(2);
  const { pads, kept } = setup(indices);
  const { senderShares, helperShares } = query(indices);
  const response = respond(encode('antbeecatdog'), pads, senderShares);
  return { backend, message: decode(retrieve(filter(response, helperShares), kept)) };
}

async function ot() {
  const [no, yes] = [encode('no!'), encode('yes')];
  const [a, b] = channelPair();
  const [, base] = await Promise.all([
    baseSend(a, 1, { messages: [no, yes], length: 3 }),
    baseReceive(b, Uint8Array.of(1), 1, { chosen: true, length: 3 }),
  ]);
  const [sender, receiver] = await Promise.all([OtSender.setup(a), OtReceiver.setup(b)]);
  const [, extension] = await Promise.all([sender.send(no, yes, 3), receiver.receive(Uint8Array.of(0), 1, 3)]);
  sender.close();
  receiver.close();
  return { base: decode(base), extension: decode(extension) };
}

async function prf() {
  const { backend, evaluate } = await darkMatter({ key: filled(96, 1), id: filled(32, 2) });
  return { backend, value: [...evaluate('hello')] };
}

async function primitives() {
  const { backend, aesCtr } = await loadPrimitives();
  return { backend, value: [...aesCtr(filled(16, 3), filled(16, 4), filled(40, 5))] };
}

async function voprf() {
  const { backend, deriveKeyPair, blind, blindEvaluate } = await loadVoprf();
  const { secretKey, publicKey } = deriveKeyPair(filled(32, 6), encode('key'));
  const { blinded, finalize } = blind([encode('hello')], { publicKey });
  return { backend, value: [...finalize(blindEvaluate(secretKey, blinded))] };
}

export async function useEntryPoints() {
  return {
    circuits: await circuits(),
    core: await core(),
    ot: await ot(),
    prf: await prf(),
    primitives: await primitives(),
    voprf: await voprf(),
  };
}
