// Small runs of the public API that between them call every kernel. Each draws fresh secrets, and closes what it opens
// whether or not it fails. Sizes are odd, so that a kernel runs both its vector loop and its tail.
import { randomBytes, randomInt } from 'node:crypto';
import { connect } from 'helix-ot';
import { Circuit, Party } from 'helix-ot/2pc';
import { loadCore } from 'helix-ot/core';
import { baseReceive, baseSend, channelPair, OneOfNReceiver, OneOfNSender, OtReceiver, OtSender } from 'helix-ot/ot';
import * as prf from 'helix-ot/prf';
import { loadPrimitives } from 'helix-ot/primitives';
import { Replica, startHelper, startSender, Table } from 'helix-ot/server';
import { loadVoprf } from 'helix-ot/voprf';
import { loadMachine } from '../../dist/replica/build/machine.js';
import { loadLattice } from '../../dist/replica/client/one-server/lattice.js';
import { loadQueries } from '../../dist/replica/client/two-server/query.js';
import { rowLayoutWith } from '../../dist/replica/format/rows.js';
import { Scanner } from '../../dist/replica/serve/scanner.js';
import { Draft } from '../../dist/replica/store/snapshot.js';
import { randomCircuit } from '../2pc/circuits.js';

/**
 * What a scenario is given.
 * @typedef {object} World
 * @property {string} backend
 * @property {(length: number) => Uint8Array} random
 * @property {() => object[]} pair Makes the two ends of a channel.
 * @property {(resource: object) => object} closing Closes a resource when the scenario ends.
 * @property {(url: string) => Promise<string>} route Gives the address at which a receiver reaches its helper.
 */

const below = (n, count) => Uint32Array.from({ length: count }, () => randomInt(n));
const spread = (n, count) => Array.from({ length: count }, (_, i) => Math.floor((i * n) / count));

/** Like `Promise.all`, but it lets every party finish before it reports a failure. */
async function together(...promises) {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}

async function receiverOf(table, { backend, closing, route }, security) {
  const secret = 'a secret that only the checks share';
  const helper = closing(await startHelper({ secret, backend }));
  const sender = closing(await startSender({ secret, backend, tables: { table }, helper: helper.url, threads: 1 }));
  return closing(await connect({ sender: sender.url, helper: await route(helper.url), backend, security }));
}

const lookups = (rows, rowBytes, security) => async (world) => {
  const receiver = await receiverOf(await Table.fromRows(world.random(rows * rowBytes), rowBytes), world, security);
  await receiver.getMany(spread(rows, 9));
  await receiver.get(randomInt(rows));
};

async function session(world) {
  const entries = spread(45, 45).map((i) => [`key ${'k'.repeat(i % 3)}${i}`, world.random(i)]);
  const receiver = await receiverOf(await Table.fromEntries(entries), world);
  const held = world.closing(await receiver.session({ lookups: 3 }));
  await held.lookup(entries[randomInt(45)][0]);
  await held.lookupMany(['absent', 'long'.repeat(50)]);
}

/** Fetches buckets from a replica's older version, with few enough lookups for masks and then with enough for tables. */
const scans =
  (buckets, bucketBytes, mode) =>
  async ({ backend, random, closing, pair }) => {
    const shape = { buckets, bucketBytes };
    const draft = new Draft(shape, await loadMachine({ backend }));
    for (const view of [...draft.views(0), ...draft.views(1)]) view.set(random(view.length));
    const snapshot = await draft.seal();
    await snapshot.update(spread(buckets, 9).map((index) => ({ half: index % 2, index, bytes: random(bucketBytes) })));
    const [queries, scanner] = [await loadQueries(backend), closing(await Scanner.start({ backend }))];
    const [near, far] = pair().map(closing);
    for (const lookups of [1, 2, 5]) {
      const positions = below(buckets, 2 * lookups);
      const answers = [];
      for (const shares of Object.values(queries.split(shape, mode, positions))) {
        await near.send(shares);
        answers.push(await scanner.answer(snapshot, mode, await far.receive(), ''));
      }
      queries.check(shape, positions, queries.combine(...answers), snapshot.roots);
    }
  };

/** Asks for rows of two polynomials and opens two blocks. The response is random, since any takes the same path. */
async function latticeReceiver({ backend, random }) {
  const shape = { buckets: 8197, bucketBytes: 544 };
  const [lattice, layout] = [await loadLattice(backend), rowLayoutWith(shape, 4)];
  const request = (await lattice.prepare(shape, layout)).select(below(shape.buckets, 2));
  await request.open(random(layout.maskBytes), random(layout.bodyBytes), random(64));
}

/** Records of several lengths fill the buckets enough for some to be evicted. */
async function building({ backend, random }) {
  const entries = spread(41, 41).map((i) => [`key ${'k'.repeat(4 * i)}`, random(i % 3 ? 900 + i : i)]);
  await Replica.fromEntries(entries, { backend, threads: 1 });
  await Replica.fromRecords([random(5)], { backend, threads: 1 });
}

async function paper({ backend, random }) {
  const core = await loadCore({ backend });
  for (const [n, length, count] of [
    [2, 16, 11],
    [12, 37, 3],
    [64, 16, 1],
    [1100, 16, 1],
    [1030, 3, 1],
    [3, 90_001, 1],
  ]) {
    const [messages, indices] = [random(count * n * length), below(n, count)];
    core.tbcs(messages, indices, { n, length });
    const helix = core.helix({ n, length });
    const { pads, kept } = helix.setup(indices);
    const { senderShares, helperShares } = helix.query(indices);
    helix.retrieve(helix.filter(helix.respond(messages, pads, senderShares), helperShares), kept);
    const priority = core.priority({ n, t: 2, length });
    const { permutations, positions } = priority.query(Uint32Array.from({ length: 2 * count }, (_, i) => i % 2));
    priority.filter(priority.respond(messages, pads, permutations), positions);
  }
}

const baseOts =
  (protocol, n = 2) =>
  async ({ backend, random, pair }) => {
    for (const [count, length] of [
      [9, 37],
      [1, 16],
    ]) {
      const [[near, far], options] = [pair(), { backend, protocol, n, length }];
      const messages = Array.from({ length: n }, () => random(count * length));
      const choices = n === 2 ? random(Math.ceil(count / 8)) : below(n, count);
      await together(
        baseSend(near, count, { ...options, messages }),
        baseReceive(far, choices, count, { ...options, chosen: true }),
      );
    }
  };

function parties(Sender, Receiver, options, { backend, pair, closing }) {
  const ends = pair();
  return together(...[Sender, Receiver].map((role, i) => role.setup(ends[i], { ...options, backend }).then(closing)));
}

const extension = (options) => async (world) => {
  const [sender, receiver] = await parties(OtSender, OtReceiver, options, world);
  const [{ random }, count] = [world, 299];
  const choices = random(Math.ceil(count / 8));
  const chosen = (length) =>
    together(
      sender.send(random(count * length), random(count * length), length),
      receiver.receive(choices, count, length),
    );
  await together(sender.random(count), receiver.random(count));
  if (options.variant) return;
  for (const Words of [Uint32Array, BigUint64Array]) {
    await together(...[sender, receiver].map((party) => party.multiply(new Words(random(24).buffer))));
  }
  await together(sender.correlated(count), receiver.correlated(choices, count));
  for (const length of [3, 16, 37, 100]) await chosen(length);
  await together(sender.sendOffsets(random(count * 16), 16), receiver.receiveOffsets(choices, count, 16));
  await together(sender.precompute(3 * count), receiver.precompute(3 * count));
  for (const length of [16, 16]) await chosen(length);
};

const oneOfN = (bits) => async (world) => {
  const [sender, receiver] = await parties(OneOfNSender, OneOfNReceiver, { bits }, world);
  const [messages, { choices }] = await together(sender.random(21), receiver.random(21));
  messages.at(choices);
  messages.at(choices, below(21, 21));
  if (bits > 8) return;
  const offered = Array.from({ length: 2 ** bits }, () => world.random(21 * 19));
  await together(sender.send(offered, 19), receiver.receive(choices, 21, 19));
};

/** A narrow circuit, and one whose layers fill the kernels' groups. */
const circuits =
  (security) =>
  async ({ backend, pair, closing }) => {
    const both = await together(
      ...pair().map((end, party) => Party.setup(end, { party, security, backend }).then(closing)),
    );
    for (const [width, kinds] of [
      [3, 'XOR AND INV'],
      [201, 'XOR AND MAND'],
    ]) {
      const circuit = Circuit.parse(
        randomCircuit(randomInt, { inputs: [width, width], outputs: [9], gates: 37 + width, kinds }),
      );
      const input = (party) => [0, 1].map((owner) => (owner === party ? BigInt(randomInt(8)) : undefined));
      await together(...both.map((party, i) => party.run(circuit, input(i))));
    }
  };

const darkMatter =
  (params) =>
  async ({ backend, random, pair }) => {
    const options = { ...prf.generatePrfKey(params), backend };
    const inputBytes = options.key.length / 2;
    const plain = await prf.darkMatter(options);
    plain.evaluateMany(spread(5, 5).map(() => random(150)));
    for (const count of [1, 37, 300]) plain.weak(random(count * inputBytes));
    const party = await prf.sharedDarkMatter(options);
    for (const protocol of ['two-round', 'four-round']) {
      const [dealt, ends] = [await prf.dealShares(19, { params, protocol, backend }), pair()];
      const batches = dealt.map((part, i) => party.prepare(part).weak(ends[i], random(19 * inputBytes)));
      party.reconstruct(...(await together(...batches)));
    }
  };

const obliviousPrf =
  ({ helped, helperKnowsKey }) =>
  async ({ backend, random, pair, closing }) => {
    const dial = (serve) => () => {
      const [near, far] = pair();
      serve(far);
      return near;
    };
    const helper = helped ? closing(await prf.createOprfHelper({ backend })) : undefined;
    const options = { ...prf.generatePrfKey(), backend, helperKnowsKey, helper: helper && dial(helper.serveSender) };
    const sender = closing(await prf.createOprfSender({ ...options, trustedClients: true }));
    const dials = { sender: dial((end) => sender.serve(end)), helper: helper && dial(helper.serveClient) };
    await closing(await prf.createOprfClient({ ...dials, backend, prefetch: 2 })).evaluate(random(20));
  };

async function primitives({ backend, random }) {
  const p = await loadPrimitives({ backend });
  for (const count of [1, 9]) {
    const scalars = random(32 * count);
    p.x25519(scalars, p.x25519Base(random(32 * count)));
    p.ristrettoMul(scalars, p.ristrettoFromHash(random(64 * count)));
    p.ristrettoScale(random(32), p.ristrettoMulBase(scalars));
    const [seed, message] = [scalars.subarray(0, 32), random(25 * count)];
    p.ed25519Verify(p.ed25519PublicKey(scalars).subarray(0, 32), message, p.ed25519Sign(seed, message));
    const { publicKeys, secretKeys } = p.mlKem768KeyGen(random(64 * Math.min(count, 5)));
    p.mlKem768Decaps(secretKeys, p.mlKem768Encaps(publicKeys).ciphertexts);
    for (const keyBytes of [16, 32]) p.aesCtr(random(keyBytes), random(16), random(count * 131));
    for (const hash of [p.mmo, p.mmoSigma]) hash(random(16), random(count * 16 * 9));
    p.tmmo(random(16), random(count * 16 * 9), 7);
    for (const tweaks of [below(99, count * 9), new BigUint64Array(count * 9), random(count * 16 * 9)]) {
      p.tmmo(random(16), random(count * 16 * 9), tweaks);
    }
    p.ggmTree(random(16), random(16), count - 1);
  }
}

async function rfc9497({ backend, random }) {
  for (const [mode, count] of [
    ['oprf', 2],
    ['voprf', 1],
    ['poprf', 9],
  ]) {
    const voprf = await loadVoprf({ mode, backend });
    const { secretKey, publicKey } = voprf.deriveKeyPair(random(32), random(count));
    const [inputs, info] = [spread(200, count).map(random), mode === 'poprf' ? random(5) : undefined];
    const { blinded, finalize } = voprf.blind(inputs, { publicKey: mode === 'oprf' ? undefined : publicKey, info });
    finalize(voprf.blindEvaluate(secretKey, blinded, { info }));
    voprf.evaluate(secretKey, inputs, { info });
  }
}

/** @type {Record<string, (world: World) => Promise<void>>} */
export const SCENARIOS = {
  primitives,
  'RFC 9497': rfc9497,
  "the paper's protocols": paper,
  'lookups of narrow rows': lookups(300, 16),
  'lookups of wide rows': lookups(37, 301),
  'lookups in unconditional mode': lookups(70, 5, 'unconditional'),
  'lookups in a Feistel order': lookups(2 ** 20 + 1, 1),
  'a session on a keyed table': session,
  'scans for DPF keys': scans(301, 160, 'computational'),
  'scans of wide buckets for unconditional shares': scans(13, 4256, 'unconditional'),
  'requests to one server': latticeReceiver,
  'building a replica': building,
  'Masny-Rindal base OTs': baseOts('masny-rindal'),
  'ML-KEM base OTs': baseOts('masny-rindal-mlkem'),
  'Chou-Orlandi base OTs': baseOts('chou-orlandi'),
  '1-of-5 base OTs': baseOts('chou-orlandi', 5),
  'Naor-Pinkas base OTs': baseOts('naor-pinkas'),
  extension: extension({}),
  'extension with k = 1': extension({ k: 1, security: 'semi-honest', hash: 'mmo' }),
  'extension with k = 2': extension({ k: 2, hash: 'shake' }),
  'extension with k = 8': extension({ k: 8 }),
  'silent extension': extension({ silent: true, security: 'semi-honest' }),
  'a variant of extension': extension({ variant: 'ext-Uu pi' }),
  '1-of-8 extension': oneOfN(3),
  '1-of-2^20 extension': oneOfN(20),
  'authenticated garbling': circuits('malicious'),
  'half gates': circuits('semi-honest'),
  'the PRF at DM256': darkMatter('DM256'),
  'the PRF at DM384': darkMatter('DM384'),
  'the oblivious PRF': obliviousPrf({ helped: true }),
  'the oblivious PRF with a known key': obliviousPrf({ helped: true, helperKnowsKey: true }),
  'the oblivious PRF with no helper': obliviousPrf({ helped: false }),
};

/** Runs a scenario, then closes what it opened. */
export async function play(scenario, world) {
  const opened = [];
  try {
    await scenario({
      random: (length) => new Uint8Array(randomBytes(length)),
      pair: channelPair,
      route: async (url) => url,
      closing: (resource) => opened[opened.push(resource) - 1],
      ...world,
    });
  } finally {
    for (const resource of opened.reverse()) await resource.close();
  }
}
