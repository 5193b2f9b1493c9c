// A receiver written from docs/spec/extension.md, bit by bit, on OpenSSL and BigInt. It shares only the base OT and
// the settings header with the library. `cheat` lets it change what it sends while it knows all its own secrets.
import { createCipheriv, createHash } from 'node:crypto';
import { Peer } from '../../../src-ts/channel/peer.js';
import { loadBaseOt } from '../../../src-ts/ot/base/load.js';
import { atOnce } from '../../../src-ts/ot/base/slices.js';
import { Handshake } from '../../../src-ts/ot/settings.js';
import { mmo, tmmo, xor } from '../../support/aes-model.js';
import { seeded } from '../../support/bytes.js';
import { range } from '../../support/range.js';

const join = (parts) => new Uint8Array(Buffer.concat(parts));
const sum = (items, length) => items.reduce(xor, new Uint8Array(length));
const cut = (bytes, length) => range(bytes.length / length).map((i) => bytes.subarray(i * length, (i + 1) * length));
const bitOf = (bytes, i) => (bytes[i >> 3] >> (i & 7)) & 1;

export const toNumber = (bytes) => BigInt(`0x0${Buffer.from(bytes).reverse().toString('hex')}`);
export const toBytes = (number, length) =>
  new Uint8Array(
    Buffer.from(
      BigInt.asUintN(8 * length, BigInt(number))
        .toString(16)
        .padStart(2 * length, '0'),
      'hex',
    ).reverse(),
  );

function pack(bits) {
  const bytes = new Uint8Array(Math.ceil(bits.length / 8));
  for (const [i, bit] of bits.entries()) bytes[i >> 3] |= bit << (i & 7);
  return bytes;
}

function xof(outputLength, label, ...fields) {
  const hash = createHash('shake256', { outputLength });
  for (const field of [`ot1/${label}`, ...fields]) {
    const bytes = typeof field === 'number' ? toBytes(field, 8) : Buffer.from(field);
    hash.update(toBytes(bytes.length, 4)).update(bytes);
  }
  return new Uint8Array(hash.digest());
}

function carrylessProduct(a, b) {
  let product = 0n;
  for (let rest = a, shifted = b; rest > 0n; rest >>= 1n, shifted <<= 1n) if (rest & 1n) product ^= shifted;
  return product;
}

export function hashColumn(column, weights) {
  const blocks = cut(column, 16).map(toNumber);
  let hash = cut(weights, 16).reduce(
    (all, weight, a) => all ^ carrylessProduct(toNumber(weight), blocks[a]),
    blocks.at(-1),
  );
  while (hash >> 128n) hash = BigInt.asUintN(128, hash) ^ carrylessProduct(0x87n, hash >> 128n);
  return toBytes(hash, 16);
}

/** The generator of BCH [511, 76, 171]. */
const BCH =
  0xad98bf9547f24b8a971bba5f0c3b524c0f6f91dbe79d89b207848ffad3b37791732ac9184a83a6e7cf2e2c8aaaae28d8c59a7e1153e45n;

function codeword(bits, choice) {
  if (bits === undefined) return range(128).map(() => Number(choice));
  if (bits <= 8) return range(256).map((j) => (Number(choice) & j).toString(2).replaceAll('0', '').length % 2);
  const word = toBytes(carrylessProduct(choice, BCH), 64);
  return range(512).map((j) => bitOf(word, j));
}

/** OpenSSL and noble have no ChaCha20 on a key of 16 bytes. model.test.js checks this one against a published vector. */
export function chachaBlock(key, counter, nonce) {
  const input = join([Buffer.from('expand 16-byte k'), key, key, toBytes(counter, 8), toBytes(nonce, 8)]);
  const start = new Uint32Array(input.buffer);
  const x = start.slice();
  const mix = (a, b, d, bits) => {
    x[a] += x[b];
    x[d] ^= x[a];
    x[d] = (x[d] << bits) | (x[d] >>> (32 - bits));
  };
  for (let quarter = 0; quarter < 80; quarter++) {
    const [a, slant] = [quarter % 4, (quarter >> 2) & 1];
    const [b, c, d] = [4 + ((a + slant) % 4), 8 + ((a + 2 * slant) % 4), 12 + ((a + 3 * slant) % 4)];
    mix(a, b, d, 16);
    mix(c, d, b, 12);
    mix(a, b, d, 8);
    mix(c, d, b, 7);
  }
  return x.map((word, i) => word + start[i]);
}

/** Returns the function that gives a key's stream in batch `number`. */
export function streamsOf(byAes, number, blocks) {
  if (byAes) {
    const inputs = join(range(blocks).flatMap((n) => [toBytes(n % 32, 4), toBytes(n >> 5, 4), toBytes(number, 8)]));
    return (key) => createCipheriv('aes-128-ecb', key, null).update(inputs);
  }
  return (key) => {
    const plain = range(8 * Math.ceil(blocks / 32)).map((counter) => chachaBlock(key, counter, number));
    const words = new Uint32Array(4 * blocks).map((_, i) => plain[8 * (i >> 7) + (i % 8)][(i >> 3) % 16]);
    return new Uint8Array(words.buffer);
  };
}

export class ModelReceiver {
  #random = seeded('model');
  #sent = 0;
  #batches = 0;
  #index = 0;
  #pads = 0;

  constructor(channel, options = {}, cheat = {}) {
    const { variant, bits, security = 'malicious', hash = 'tmmo', hasAes = 1 } = options;
    const k = options.k ?? (variant || bits ? 1 : 4);
    Object.assign(this, { variant, bits, k, security, hash, hasAes, cheat });
    this.peer = new Peer(channel);
    this.columns = codeword(bits, 0n).length;
    this.pi = variant?.endsWith('pi');
    this.coins = variant === 'ext-Su+' || variant === 'ext-Uu pi';
  }

  async setup() {
    const { peer, variant, bits, k, security, hash, columns, pi } = this;
    const ot = await loadBaseOt('masny-rindal', columns);
    const settings = { variant: variant ?? '', security, base: 'masny-rindal', bits: bits ?? 1, k, hash, silent: 0 };
    const suite = bits ? 'extension 1-of-N' : 'extension';
    const handshake = new Handshake(ot.kernels, {
      suite,
      role: 'receiver',
      leader: pi ? 'receiver' : 'sender',
      settings,
    });
    const moves = ot.sender();
    const [offer, toss] = [moves.offer(), this.#random(64)];
    const opening = join(pi ? [offer, xof(32, 'coin', handshake.sid, 'receiver', toss)] : []);
    const heard = await handshake.exchange(peer, opening, pi ? 0 : 64 * columns + (this.coins ? 512 : 0) + 1);
    const request = pi ? await peer.receive() : heard;
    const { sid } = handshake;
    this.sid = sid;
    this.commitments = cut(request.subarray(64 * columns, -1), 32);
    this.byAes = request.at(-1) === 1 && this.hasAes === 1;

    const keys = cut(atOnce(moves.answer(sid, request.subarray(0, 64 * columns))).keys, 16);
    let seeds = keys;
    const reply = [pi ? toss : offer];
    if (pi) seeds = keys.map((key, at) => xof(16, 'uu', sid, toss.subarray(0, 32), at % columns, key));
    else if (variant) {
      seeds = keys.map(() => this.#random(16));
      reply.push(...seeds.map((seed, at) => xor(seed, keys[at])));
    }
    const flips = variant ? this.#random(columns / 8) : new Uint8Array(columns / 8);
    if (variant) reply.push(flips);
    const seed = (j, b) => seeds[(b ^ bitOf(flips, j)) * columns + j];

    const leaves = k === 1 ? range(columns).map((j) => [seed(j, 1), seed(j, 0)]) : this.#growTrees(seed, reply);
    reply.push(Uint8Array.of(this.hasAes));
    await peer.send(join(reply));
    this.eid = xof(32, 'eid', sid, opening, request, join(reply));
    this.keys = leaves.map((tree, j) => tree.map((leaf, x) => xof(16, 'prg', this.eid, j, x, leaf)));
    return this;
  }

  #growTrees(seed, reply) {
    const { k, sid, cheat } = this;
    const sums = [];
    const leaves = range(128 / k).map((j) =>
      range(k).reduce(
        (nodes, l) => {
          const sides = [0, 1].map((b) => nodes.map((node, x) => xof(16, 'ggm', sid, j, (2 + b) * 2 ** l + x, node)));
          sums.push(sides.map((side, b) => xor(sum(side, 16), seed(j * k + l, 1 - b))));
          return sides.flat();
        },
        [this.#random(16)],
      ),
    );
    const tags = leaves.map((tree, j) => tree.map((leaf, x) => xof(32, 'leaf', sid, j, x, leaf)));
    const [tagSums, digest] = [tags.map((tree) => sum(tree, 32)), xof(32, 'tree', sid, ...tags.map(join))];
    cheat.trees?.({ sums, tagSums, digest });
    reply.push(...sums.flat(), ...(this.security === 'malicious' ? [...tagSums, digest] : []));
    return leaves;
  }

  #send(...parts) {
    return this.peer.send(join([toBytes(this.#sent++, 4), ...parts]));
  }

  async #receive() {
    return (await this.peer.receive()).subarray(4);
  }

  /** A call of one batch, on choices that are BigInts. Returns the rows of T, and their hashes. */
  async extend(kind, choices, length = 0) {
    const { k, eid, cheat, variant } = this;
    const count = choices.length;
    const malicious = this.security === 'malicious';
    const blocks = Math.ceil(count / 128) + Number(malicious);
    const [number, index] = [this.#batches++, this.#index];
    this.#index += 1024 * Math.ceil(count / 1024);

    const bits = this.bits ?? 1;
    const padded = range(128 * blocks).map((i) => choices[i] ?? BigInt.asUintN(bits, toNumber(this.#random(10))));
    const words = padded.map((choice) => codeword(this.bits, choice));
    const stream = streamsOf(this.byAes, number, blocks);
    const streams = this.keys.map((keys) => keys.map(stream));
    const t = streams.flatMap((r) =>
      range(k).map((l) =>
        sum(
          r.filter((_, x) => (x >> l) & 1),
          16 * blocks,
        ),
      ),
    );
    const u = streams.map((r, j) => xor(sum(r, 16 * blocks), pack(words.map((word) => word[j * k]))));
    cheat.corrections?.(u);
    const kinds = ['random', 'correlated', 'precomputed', 'chosen-message', 'chosen-offset'];
    await this.#send(toBytes(kinds.indexOf(kind), 1), toBytes(count, 8), toBytes(length, 4));
    await this.#send(...u);

    let coin = new Uint8Array(this.columns / 8);
    if (malicious) {
      const message = variant && !this.coins ? xof(32, 'fs', eid, number, count, join(u)) : await this.#receive();
      if (this.coins) {
        const opening = message.subarray(32, -32);
        if (Buffer.compare(xof(32, 'coin', this.sid, 'sender', opening), this.commitments.shift()))
          throw new Error('a bad coin');
        this.commitments.push(message.subarray(-32));
        coin = opening.subarray(0, coin.length);
      }
      const weights = xof(16 * (blocks - 1), 'chi', eid, number, message.subarray(0, 32));
      const claimed = range(bits).map((a) =>
        hashColumn(pack(padded.map((w) => Number((w >> BigInt(a)) & 1n))), weights),
      );
      const hashes = t.map((column) => hashColumn(column, weights));
      cheat.check?.({ claimed, hashes, weights });
      await this.#send(...claimed, xof(32, 'chk', eid, join(hashes)));
    }
    const rows = range(count).map((i) => pack(t.map((column) => bitOf(column, i))));
    return { rows: join(rows), hashes: join(rows.map((row, i) => this.#hash(row, index + i, coin))) };
  }

  #hash(row, index, coin) {
    if (this.pi) return mmo(this.coins ? coin : xof(16, 'fixed-pi', this.eid), row);
    if (this.variant || this.bits || this.hash === 'shake') return xof(16, 'ot', this.eid, index, xor(row, coin));
    const key = xof(16, 'pi', this.eid, Math.floor(index / 1024), new Uint8Array(16));
    return this.hash === 'mmo' ? mmo(key, row) : tmmo(key, row, index);
  }

  /** Chosen messages or, for 'chosen-offset', correlated ones. */
  async receive(kind, choices, length) {
    const { hashes } = await this.extend(kind, choices, length);
    const runs = cut(await this.#receive(), choices.length * length);
    if (kind === 'chosen-offset') runs.unshift(new Uint8Array(runs[0].length));
    return join(
      cut(hashes, 16).map((key, i) => {
        const number = this.#pads++;
        const pad = length > 16 ? xof(length, 'long-pad', this.eid, number, key) : key;
        return xor(runs[choices[i]].subarray(i * length, (i + 1) * length), pad);
      }),
    );
  }
}
