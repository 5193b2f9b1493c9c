// SoftSpoken's setup: from the base OTs, in which the roles are reversed, to a key for each stream. There are three
// messages: the receiver's opening, which is empty unless it has to speak first, the sender's request, and the
// receiver's reply.
import type { Channel } from '../../channel/channel.js';
import { loadExtensionKernels } from '../../kernels/generated/extension.js';
import { hasAesInstructions } from '../../kernels/kernels.js';
import { concat, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import { encodeFields, xof } from '../../util/xof.js';
import { loadBaseOt } from '../base/load.js';
import type { BaseOt } from '../base/protocol.js';
import type { Work } from '../base/slices.js';
import { BLOCK, DIGEST, items, NOTHING, type Party } from '../party.js';
import { WINDOW } from '../pipeline.js';
import type { Scheme } from '../scheme.js';
import { Session } from '../session.js';
import { copyOptions, Handshake, type Options, type Role } from '../settings.js';
import type { CotSource } from '../source.js';
import { checkOpening, commit } from './matrix.js';
import { SoftSpokenReceiver } from './receiver.js';
import { drawCoin, SoftSpokenSender } from './sender.js';

/** The receiver's coin toss for Uu seeds: 32 random bytes, and 32 that keep its commitment from revealing them. */
const TOSS_BYTES = 2 * DIGEST;

interface Setup extends Omit<Party, 'eid' | 'delta' | 'byAes'> {
  ot: BaseOt;
  handshake: Handshake;
  columns: number;
  receiverFirst: boolean;
  /** Has a secret wiped when the setup ends. */
  wipeLater(secret: Uint8Array): Uint8Array;
}

/**
 * Runs the base OTs, and returns the party with its source of COTs.
 * @param ownDelta The sender's, if the caller chose it.
 */
export async function setUpSoftSpoken(
  channel: Channel,
  role: Role,
  scheme: Scheme,
  given: Options,
  ownDelta?: Uint8Array,
): Promise<[Party, CotSource]> {
  const options = copyOptions(given);
  const session = new Session(channel, options);
  const delta = ownDelta && session.hold(new Uint8Array(ownDelta));
  const columns = 8 * scheme.rowBytes;
  const secrets: Uint8Array[] = [];
  try {
    session.peer.claim();
    const [kernels, ot] = await Promise.all([
      loadExtensionKernels(options.backend),
      loadBaseOt(scheme.base, columns, options.backend, { sliced: true }),
    ]);
    session.checkOpen();
    const zero = new Uint8Array(BLOCK).fill(Number(scheme.silent), 0, 1);
    if (delta && kernels.extCompare(delta, zero, BLOCK) === 0) {
      throw new RangeError(`delta must not be zero${scheme.silent ? ' above bit 0' : ''}`);
    }
    const receiverFirst = ot.requestNeedsOffer || scheme.seeds === 'Uu';
    const leader = receiverFirst ? 'receiver' : 'sender';
    const { suite, settings } = scheme;
    const handshake = new Handshake(kernels, { suite, role, leader, settings }, options);
    const setup: Setup = {
      role,
      kernels,
      session,
      scheme,
      ot,
      handshake,
      columns,
      receiverFirst,
      wipeLater: (secret) => secrets[secrets.push(secret) - 1],
      get sid() {
        return handshake.sid;
      },
    };
    return await session.call([], () => (role === 'sender' ? setUpSender(setup, delta) : setUpReceiver(setup)));
  } catch (error) {
    session.close();
    throw error;
  } finally {
    wipe(...secrets);
  }
}

/** Does a base OT's work. Between its slices other tasks run, and the peer is shown that this side is still there. */
async function perform<T>({ session }: Setup, work: Work<T>): Promise<T> {
  for (let step = work.next(); ; step = work.next()) {
    if (step.done) return step.value;
    session.peer.keepAlive();
    await session.rest().catch((reason) => work.throw(reason));
  }
}

/** The length of each part of each message. A part that the scheme lacks is empty. */
function layout({ scheme, ot, columns, receiverFirst }: Setup) {
  const trees = scheme.logK > 0;
  const checked = trees && scheme.check !== 'none';
  return {
    opening: { earlyOffer: receiverFirst ? ot.offerBytes : 0, tossCommitment: scheme.seeds === 'Uu' ? DIGEST : 0 },
    request: { request: ot.requestBytes, commitments: scheme.coins ? WINDOW * DIGEST : 0, hasAes: 1 },
    reply: {
      lateOffer: receiverFirst ? 0 : ot.offerBytes,
      answer: ot.answerBytes,
      toss: scheme.seeds === 'Uu' ? TOSS_BYTES : 0,
      maskedSeeds: scheme.seeds === 'Su' ? 2 * columns * BLOCK : 0,
      flips: scheme.seeds === 'endemic' ? 0 : columns / 8,
      sums: trees ? 2 * columns * BLOCK : 0,
      tagSums: checked ? (columns >> scheme.logK) * DIGEST : 0,
      treeDigest: checked ? DIGEST : 0,
      hasAes: 1,
    },
  };
}

const total = (lengths: Record<string, number>): number => Object.values(lengths).reduce((sum, part) => sum + part);

/** Views of a message's parts. */
function split<Name extends string>(message: Uint8Array, lengths: Record<Name, number>): Record<Name, Uint8Array> {
  let end = 0;
  const parts = Object.entries<number>(lengths).map(([name, length]) => {
    end += length;
    return [name, message.subarray(end - length, end)];
  });
  return Object.fromEntries(parts);
}

/** Hashes the receiver's coin toss into each column's seed, so that neither party can choose the seeds. */
function mixToss({ kernels, sid, columns }: Setup, seeds: Uint8Array, toss: Uint8Array): void {
  const prefix = encodeFields('ot1/uu', sid, toss.subarray(0, DIGEST));
  const mixed = new Uint8Array(seeds.length);
  kernels.extOracle(mixed, BLOCK, prefix, prefix.length, 0, seeds, 1, columns);
  seeds.set(mixed);
  wipe(mixed);
}

/** With k = 1 there is no tree: each column has two leaves, and leaf x is its seed 1 - x. */
function pairUp(leaves: Uint8Array, seeds0: Uint8Array, seeds1: Uint8Array): void {
  for (let at = 0; at < seeds0.length; at += BLOCK) {
    leaves.set(seeds1.subarray(at, at + BLOCK), 2 * at);
    leaves.set(seeds0.subarray(at, at + BLOCK), 2 * at + BLOCK);
  }
}

const newLeaves = ({ session, scheme, columns }: Setup): Uint8Array =>
  session.hold(new Uint8Array(((columns >> scheme.logK) * BLOCK) << (1 << scheme.logK)));

/** Reads `hasAes`, which ends the request and the reply. */
function saysAes(message: Uint8Array): boolean {
  const byte = message[message.length - 1];
  if (byte > 1) throw new OtError('BAD_MESSAGE', "the peer's AES byte is neither 0 nor 1", 'peer');
  return byte === 1;
}

/** Turns the leaves into the streams' keys, under an id that binds all three messages. */
function finish(setup: Setup, leaves: Uint8Array, delta: Uint8Array, messages: Uint8Array[]): Party {
  const { role, kernels, session, scheme, sid } = setup;
  const eid = xof(kernels, DIGEST, 'ot1/eid', sid, ...messages);
  kernels.extStreamKeys(
    leaves,
    role === 'sender' ? delta : new Uint8Array(scheme.rowBytes),
    eid,
    scheme.code.bands,
    scheme.logK,
  );
  const byAes = messages.slice(1).map(saysAes).every(Boolean);
  return { role, kernels, session, scheme, sid, eid, delta, byAes };
}

async function setUpSender(setup: Setup, ownDelta?: Uint8Array): Promise<[Party, CotSource]> {
  const { kernels, session, scheme, ot, handshake, columns, receiverFirst, wipeLater } = setup;
  const lengths = layout(setup);
  const delta = ownDelta ?? session.hold(randomBytes(columns / 8));
  if (scheme.silent) delta[0] |= 1; // Ferret keeps each choice in bit 0 of its row.
  const coins = Array.from({ length: scheme.coins ? WINDOW : 0 }, () => drawCoin(setup));
  const moves = ot.receiver(delta);
  try {
    const opening = receiverFirst ? await handshake.exchange(session.peer, NOTHING, total(lengths.opening)) : NOTHING;
    const { earlyOffer, tossCommitment } = split(opening, lengths.opening);
    const request = concat([
      await perform(setup, moves.request(setup.sid, receiverFirst ? earlyOffer : undefined)),
      ...coins.map((coin) => commit(setup, 'sender', coin)),
      Uint8Array.of(Number(hasAesInstructions(kernels))),
    ]);
    await (receiverFirst ? session.peer.send(request.slice()) : handshake.exchange(session.peer, request));
    const reply = await session.peer.receive(total(lengths.reply));
    const parts = split(reply, lengths.reply);

    const seeds = wipeLater(
      await perform(setup, moves.finish(setup.sid, receiverFirst ? earlyOffer : parts.lateOffer, parts.answer)),
    );
    if (scheme.seeds === 'Uu') {
      checkOpening(setup, 'receiver', parts.toss, tossCommitment);
      mixToss(setup, seeds, parts.toss);
    } else if (scheme.seeds === 'Su') {
      const picked = wipeLater(new Uint8Array(seeds.length));
      kernels.extPick(picked, parts.maskedSeeds, delta, 0, 0, 2, BLOCK, columns);
      kernels.extXor(seeds, picked, seeds.length);
    }
    if (scheme.seeds !== 'endemic') kernels.extXor(delta, parts.flips, delta.length);

    const leaves = newLeaves(setup);
    const trees = { found: session.hold(new Uint8Array(parts.treeDigest.length)), claimed: parts.treeDigest };
    if (scheme.logK === 0) pairUp(leaves, seeds, seeds);
    else kernels.extRecoverTrees(leaves, parts.sums, seeds, delta, setup.sid, scheme.logK);
    if (trees.found.length > 0)
      kernels.extDigestTrees(trees.found, parts.tagSums, leaves, delta, setup.sid, scheme.logK);
    const party = finish(setup, leaves, delta, [opening, request, reply]);
    return [party, new SoftSpokenSender(party, { keys: leaves, coins, trees })];
  } finally {
    moves.wipe();
  }
}

async function setUpReceiver(setup: Setup): Promise<[Party, CotSource]> {
  const { kernels, session, scheme, ot, handshake, columns, receiverFirst, wipeLater } = setup;
  const lengths = layout(setup);
  const reply = new Uint8Array(total(lengths.reply));
  const parts = split(reply, lengths.reply);
  const moves = ot.sender();
  try {
    const offer = moves.offer(receiverFirst ? setup.sid : undefined);
    parts.toss.set(randomBytes(parts.toss.length));
    const tossCommitment = scheme.seeds === 'Uu' ? commit(setup, 'receiver', parts.toss) : NOTHING;
    const opening = receiverFirst ? concat([offer, tossCommitment]) : NOTHING;
    const heard = await handshake.exchange(session.peer, opening, receiverFirst ? 0 : total(lengths.request));
    const message = receiverFirst ? await session.peer.receive(total(lengths.request)) : heard;
    const { request, commitments } = split(message, lengths.request);

    const { answer, keys } = await perform(setup, moves.answer(setup.sid, request));
    wipeLater(keys);
    const seeds = scheme.seeds === 'Su' ? wipeLater(randomBytes(keys.length)) : keys;
    const halves = [seeds.subarray(0, columns * BLOCK), seeds.subarray(columns * BLOCK)] as const;
    if (!receiverFirst) parts.lateOffer.set(offer);
    parts.answer.set(answer);
    parts.hasAes[0] = Number(hasAesInstructions(kernels));
    if (scheme.seeds === 'Uu') {
      for (const half of halves) mixToss(setup, half, parts.toss);
    } else if (scheme.seeds === 'Su') {
      parts.maskedSeeds.set(seeds);
      kernels.extXor(parts.maskedSeeds, keys, keys.length);
    }
    if (scheme.seeds !== 'endemic') {
      parts.flips.set(randomBytes(parts.flips.length));
      kernels.extSwap(...halves, parts.flips, columns);
    }

    const leaves = newLeaves(setup);
    if (scheme.logK === 0) pairUp(leaves, ...halves);
    else {
      const roots = wipeLater(randomBytes((columns >> scheme.logK) * BLOCK));
      kernels.extGrowTrees(leaves, parts.sums, roots, seeds, setup.sid, scheme.logK);
    }
    if (parts.treeDigest.length > 0)
      kernels.extProveTrees(parts.tagSums, parts.treeDigest, leaves, setup.sid, scheme.logK);
    const party = finish(setup, leaves, NOTHING, [opening, message, reply]);
    await session.peer.send(reply);
    const each = (_: unknown, i: number): Uint8Array => items(commitments, { first: i, count: 1 }, DIGEST);
    return [party, new SoftSpokenReceiver(party, leaves, Array.from({ length: commitments.length / DIGEST }, each))];
  } finally {
    moves.wipe();
  }
}
