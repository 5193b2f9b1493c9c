// One party of docs/spec/circuits.md, slowly and with nothing running ahead. It shares no code with the library.
// A block is a BigInt, and a share is the pair [MAC, key].
import { createCipheriv, createHash } from 'node:crypto';
import { range } from '../support/range.js';

const ROLES = 'GE';
const ZERO = [0n, 0n];

const toBytes = (number, length) => Buffer.from(number.toString(16).padStart(2 * length, '0'), 'hex').reverse();
const toNumber = (bytes) => BigInt(`0x${Buffer.from(bytes).reverse().toString('hex')}`);
const joined = (numbers, length) => Buffer.concat(numbers.map((number) => toBytes(number, length)));
export const blocksIn = (bytes) => range(bytes.length / 16).map((i) => toNumber(bytes.subarray(16 * i, 16 * i + 16)));
export const bitsIn = (bytes, count) => range(count).map((i) => (bytes[i >> 3] >> (i % 8)) & 1);
const packed = (bits) =>
  Buffer.from(
    range(Math.ceil(bits.length / 8)).map((i) => bits.slice(8 * i, 8 * i + 8).reduceRight((a, b) => 2 * a + b)),
  );

const lowBit = (block) => Number(block & 1n);
const times = (bit, block) => (bit ? block : 0n);
const plus = (...shares) => shares.reduce(([m, k], share) => (share ? [m ^ share[0], k ^ share[1]] : [m, k]), ZERO);

function xof(length, label, ...fields) {
  const shake = createHash('shake256', { outputLength: length });
  for (const field of [`ot1/2pc-${label}`, ...fields]) {
    const bytes = typeof field === 'number' ? toBytes(field, 8) : Buffer.from(field);
    shake.update(toBytes(bytes.length, 4)).update(bytes);
  }
  return shake.digest();
}

function aesUnder(key) {
  const cipher = createCipheriv('aes-128-ecb', key, null);
  return (block) => toNumber(cipher.update(toBytes(block, 16)));
}

/** Reads well-formed Bristol Fashion. */
export function read(text) {
  const [[, total], [, ...inputs], [, ...outputs], ...lines] = text
    .trim()
    .split(/\s*\n\s*/)
    .map((line) => line.split(' '));
  const [inputWires, outputWires] = [inputs, outputs].map((widths) => widths.reduce((sum, width) => sum + +width, 0));
  const [ours, gates] = [range(inputWires).map((i) => i + 1), []];
  const gate = (and, a, b) => inputWires + gates.push({ and, a, b, out: inputWires + gates.length + 1 });
  for (const [reads, sets, ...wires] of lines) {
    const kind = wires.pop();
    for (const i of range(+sets)) {
      const [a, b] = [ours[wires[i]], ours[wires[+sets + i]]];
      const constant = () => (wires[0] === '1' ? 0 : gate(0, 0, 0));
      const makers = { XOR: () => gate(0, a, b), EQW: () => a, EQ: constant, INV: () => gate(0, a, 0) };
      ours[wires[+reads + i]] = kind.endsWith('AND') ? gate(1, a, b) : (makers[kind] ?? makers.INV)();
    }
  }
  return { inputWires, gates, outputWires: ours.slice(total - outputWires) };
}

/** The output bits, in the clear. */
export function evaluate({ gates, outputWires }, inputBits) {
  const values = [1, ...inputBits];
  for (const { and, a, b } of gates) values.push(and ? values[a] & values[b] : values[a] ^ values[b]);
  return outputWires.map((wire) => values[wire]);
}

function chunksOf(gates, most) {
  const chunks = [[]];
  let ands = 0;
  for (const gate of gates) {
    if (ands + gate.and > most.ands || chunks.at(-1).length === most.gates) [ands, chunks[chunks.length]] = [0, []];
    chunks.at(-1).push(gate);
    ands += gate.and;
  }
  return chunks;
}

function inLayers(chunk) {
  const depth = {};
  for (const { and, a, b, out } of chunk) depth[out] = Math.max(depth[a] ?? 0, depth[b] ?? 0) + and;
  return chunk.toSorted((x, y) => depth[x.out] - depth[y.out] || y.and - x.and);
}

export function batchShape(triples) {
  let best;
  for (let B = 3; B <= 40; B++) {
    let l = Math.max(triples, Math.floor(2 ** ((40 - B) / (B - 1))) - 1);
    while (2n ** BigInt(B) * BigInt(l) ** BigInt(B - 1) < 2n ** 40n) l++;
    if (!best || B * l < best.B * best.l) best = { B, l };
  }
  return best;
}

/**
 * `world` has the party's `delta`; `random(purpose, length)`; `send(name, bytes)` and `receive(name)`; and its OTs, as
 * `sendOts(count)`, which gives each q, and `receiveOts(count)`, which gives the choices and each t.
 *
 * `cheats` maps a step to a function that gives what to send there instead. A party that has any checks nothing.
 */
export class ModelParty {
  triples = [];
  masks = [];
  counts = { leaky: 0, batch: 0, and: 0, chunk: 0 };
  permutations = {};
  sid = '';

  constructor(party, world, { security = 'malicious', chunk, cheats }) {
    Object.assign(this, world, { party, security, chunk, cheats });
    this.one = party === 0 ? [1n, 0n] : [0n, this.delta ^ 1n];
  }

  /** `parts` names the pieces of one message. */
  say(name, parts) {
    const pieces = [];
    for (const [step, bytes] of Object.entries(parts)) pieces.push(this.cheats?.[step]?.(bytes) ?? bytes);
    this.send(name, Buffer.concat(pieces));
  }

  async swap(name, parts) {
    if (this.cheats?.echo?.includes(Object.keys(parts)[0])) {
      const theirs = await this.receive(name);
      this.send(name, theirs);
      return theirs;
    }
    this.say(name, parts);
    return this.receive(name);
  }

  expect(ours, theirs, step) {
    if (!this.cheats && !ours.equals(theirs)) throw new Error(`the model refuses the ${step}`);
  }

  terms = (...terms) => Buffer.concat(terms.map((fields, i) => xof(32, 'term', this.sid, i, ...fields)));
  inOrder = (ours, theirs) => (this.party === 0 ? [ours, theirs] : [theirs, ours]);
  V = ([m, k]) => k ^ times(lowBit(m), this.delta);
  W = (share) => this.V(share) ^ share[0];

  H(name, i, x) {
    const key = Math.floor(i / 1024);
    this.permutations[name + key] ??= aesUnder(xof(16, 'pi', this.sid, name, key));
    const pi = this.permutations[name + key];
    const once = pi(x);
    return pi(once ^ BigInt(i)) ^ once;
  }

  async greet() {
    const nonce = this.random('nonce', 32);
    const settings = this.terms([this.security], ['masny-rindal'], [4], [0], ['']);
    const theirs = await this.swap('calls', { version: Buffer.of(1, this.party), settings, nonce });
    this.sid = xof(32, 'sid', this.security, ...this.inOrder(nonce, theirs.subarray(-32)));
  }

  async agree(...terms) {
    const digests = this.terms(...terms);
    this.expect(digests, await this.swap('calls', { digests }), 'call');
  }

  tag = (party, step, n, blocks) =>
    xof(
      32,
      'tag',
      this.sid,
      ROLES[party],
      step,
      n,
      joined(
        blocks.map((b) => b >> 64n),
        8,
      ),
    );
  ourTag = (step, n, shares) =>
    this.tag(
      this.party,
      step,
      n,
      shares.map(([m]) => m),
    );
  theirTag = (step, n, shares, bits) =>
    this.tag(
      1 - this.party,
      step,
      n,
      shares.map(([, k], i) => k ^ times(bits[i], this.delta)),
    );

  sendOpening(name, step, n, shares) {
    this.say(name, {
      [step]: packed(shares.map(([m]) => lowBit(m))),
      [`${step} tag`]: this.ourTag(step, n, shares),
    });
  }

  async receiveOpening(name, step, n, shares) {
    const message = await this.receive(name);
    const bits = bitsIn(message, shares.length);
    this.expect(this.theirTag(step, n, shares, bits), message.subarray(-32), step);
    return shares.map(([m], i) => lowBit(m) ^ bits[i]);
  }

  open(...opening) {
    this.sendOpening(...opening);
    return this.receiveOpening(...opening);
  }

  async makeBatch(triples, masks) {
    const { B, l } = triples > 0 ? batchShape(triples) : { B: 0, l: 0 };
    const count = (3 * B + 1) * l + masks;
    if (count === 0) return;
    const [q, [choices, t]] = await Promise.all([this.sendOts(count), this.receiveOts(count)]);
    const shares = q.map((key, i) => [(t[i] & ~3n) | times(choices[i], this.party === 0 ? 1n : 3n), key & ~3n]);
    const [x, y, r] = range(3).map(() => shares.splice(0, B * l));
    const outputMasks = shares.splice(0, l);
    this.masks.push(...shares);
    if (l === 0) return;

    const [batch, first] = [this.counts.batch++, this.counts.leaky];
    this.counts.leaky += B * l;
    const [name, P, Q] = [`batch ${batch % 3}`, ROLES[this.party], ROLES[1 - this.party]];
    const hashed = x.map(([, k], i) => this.H(P, first + i, k));
    const R = x.map(([, k], i) => hashed[i] ^ this.H(P, first + i, k ^ this.delta) ^ this.W(y[i]));
    const theirR = blocksIn(await this.swap(name, { R: joined(R, 16) }));
    const S = x.map(
      ([m], i) => hashed[i] ^ this.H(Q, first + i, m) ^ times(lowBit(m), theirR[i] ^ this.W(y[i])) ^ this.W(r[i]),
    );
    const ourBits = packed(S.map((s) => lowBit(s >> 1n)));
    const theirBits = await this.swap(name, { S: ourBits });
    const d = bitsIn(
      ourBits.map((byte, i) => byte ^ theirBits[i]),
      B * l,
    );
    const z = r.map((share, i) => plus(share, d[i] && this.one));

    const D = xof(
      32,
      'equal',
      this.sid,
      batch,
      joined(
        S.map((s, i) => s ^ times(d[i], this.delta)),
        16,
      ),
    );
    const coin = this.random(`coin ${batch}`, 32);
    const commitment = await this.swap(name, { commitment: xof(32, 'commit', this.sid, P, batch, D, coin) });
    const theirCoin = await this.swap(name, { coin });
    this.expect(xof(32, 'commit', this.sid, Q, batch, D, theirCoin), commitment, 'equality');

    const members = range(B - 1).flatMap((i) => {
      const turn = Number(
        toNumber(xof(8, 'turn', this.sid, batch, ...this.inOrder(coin, theirCoin), i + 1)) % BigInt(l),
      );
      return range(l).map((j) => [j, (i + 1) * l + ((j + turn) % l)]);
    });
    const deltas = await this.open(
      name,
      'bucket',
      batch,
      members.map(([j, i]) => plus(y[j], y[i])),
    );
    const made = outputMasks.map((mask, j) => ({ a: x[j], b: y[j], c: z[j], mask }));
    for (const [at, [j, i]] of members.entries()) {
      made[j].a = plus(made[j].a, x[i]);
      made[j].c = plus(made[j].c, z[i], deltas[at] && x[i]);
    }
    this.triples.push(...made);
  }

  async precompute(ands, masks) {
    await this.agree(['precompute'], [ands, masks]);
    for (let done = 0; done === 0 || done < ands; done += this.chunk.ands) {
      await this.makeBatch(Math.min(this.chunk.ands, ands - done), done === 0 ? masks : 0);
    }
  }

  /** `owners` and `bits` have an item for each input wire, and `readers` for each output wire. Returns this party's bits. */
  async run(circuit, { owners, readers, bits }) {
    const chunks = chunksOf(circuit.gates, this.chunk);
    const parts = chunks.map((chunk) =>
      xof(
        32,
        'gates',
        joined(
          chunk.flatMap(({ and, a, b }) => [2 * a + and, b]),
          4,
        ),
      ),
    );
    const digest = xof(32, 'circuit', circuit.inputWires, Buffer.concat(parts), joined(circuit.outputWires, 4));
    await this.agree(['run'], [digest], [Buffer.from(owners)], [Buffer.from(readers)]);
    const job = {
      chunks: chunks.map(inLayers),
      values: [1, ...bits],
      ownedBy: (party) => owners.flatMap((owner, i) => (owner === party ? i + 1 : [])),
      readBy: (party) => circuit.outputWires.filter((_, i) => readers[i] & (1 << party)),
    };
    return this.security === 'malicious' ? this.runAuthenticated(job) : this.runHalfGates(job);
  }

  async inputLabels(values) {
    const seed = this.party === 0 ? this.random('seed', 16) : await this.receive('wires');
    const aes = aesUnder(seed);
    if (this.party === 0) this.say('wires', { seed });
    return values.map((value, w) => times(w > 0, aes(BigInt(w))) ^ times(this.party === 0 && value, this.delta));
  }

  /** The hashes of an AND's two labels, and for G the sums of those and the hashes of the other two. */
  hashGate(X, Y) {
    const tweak = 2 * this.counts.and++;
    const hashes = [X, Y].map((label, i) => this.H('gate', tweak + i, label));
    const rows =
      this.party === 0 && [X, Y].map((label, i) => hashes[i] ^ this.H('gate', tweak + i, label ^ this.delta));
    return [hashes[0] ^ hashes[1], rows];
  }

  async runAuthenticated({ chunks, values: v, ownedBy, readBy }) {
    const [lambda, { party }] = [[ZERO], this];
    let L;
    for (const chunk of chunks) {
      const [ands, inputs] = [chunk.filter(({ and }) => and), L ? 0 : v.length - 1];
      await this.makeBatch(Math.max(0, ands.length - this.triples.length), Math.max(0, inputs - this.masks.length));
      if (!L) {
        const [ours, theirs] = [ownedBy(party), ownedBy(1 - party)];
        lambda.push(...this.masks.splice(0, inputs).map(([m, k], i) => (ours.includes(i + 1) ? [m, 0n] : [0n, k])));
        for (const w of ours) v[w] ^= lowBit(lambda[w][0]);
        const masked = await this.swap('wires', { inputs: packed(ours.map((w) => v[w])) });
        for (const [i, bit] of bitsIn(masked, theirs.length).entries()) v[theirs[i]] = bit;
        L = await this.inputLabels(v);
      }

      const n = this.counts.chunk++;
      const triples = new Map(ands.map((gate) => [gate, this.triples.shift()]));
      for (const gate of chunk) lambda[gate.out] = triples.get(gate)?.mask ?? plus(lambda[gate.a], lambda[gate.b]);
      const sums = [...triples].flatMap(([gate, { a, b }]) => [plus(lambda[gate.a], a), plus(lambda[gate.b], b)]);
      const opened = await this.open('gates', 'beaver', n, sums);
      const s = {};
      for (const [{ out }, { a, b, c, mask }] of triples) {
        const [e, f] = opened.splice(0, 2);
        s[out] = plus(c, e && b, f && a, e && f && this.one, mask);
      }
      const u = ({ a, b, out }) => plus(s[out], v[a] && lambda[b], v[b] && lambda[a]);
      const theirTag = () => {
        const bits = ands.map((gate) => lowBit(u(gate)[0]) ^ v[gate.out] ^ (v[gate.a] & v[gate.b]));
        return this.theirTag('check', n, ands.map(u), bits);
      };

      if (party === 0) {
        const rows = [];
        for (const { and, a, b, out } of chunk) {
          const [hash, halves] = and ? this.hashGate(L[a], L[b]) : [];
          if (and) rows.push(halves[0] ^ this.V(lambda[b]), halves[1] ^ L[a] ^ this.V(lambda[a]));
          L[out] = and
            ? hash ^ this.V(s[out]) ^ times(this.cheats?.nand && out === ands[0].out, this.delta)
            : L[a] ^ L[b];
        }
        this.say('gates', { colours: packed(ands.map(({ out }) => lowBit(L[out]))), tables: joined(rows, 16) });
        const message = await this.receive('wires');
        const masked = bitsIn(message, ands.length);
        for (const { and, a, b, out } of chunk) v[out] = and ? masked.shift() : v[a] ^ v[b];
        this.expect(theirTag(), message.subarray(-32), 'check');
        this.say('wires', { 'check tag': this.ourTag('check', n, ands.map(u)) });
      } else {
        const message = await this.receive('gates');
        const [colours, rows] = [bitsIn(message, ands.length), blocksIn(message.subarray(Math.ceil(ands.length / 8)))];
        for (const gate of chunk) {
          const { and, a, b, out } = gate;
          const [T0, T1] = and ? rows.splice(0, 2) : [];
          L[out] = and
            ? this.hashGate(L[a], L[b])[0] ^ times(v[a], T0) ^ times(v[b], T1 ^ L[a]) ^ u(gate)[0]
            : L[a] ^ L[b];
          v[out] = and ? lowBit(L[out]) ^ colours.shift() : v[a] ^ v[b];
        }
        if (this.cheats?.withholds === n) continue;
        const claim = {
          masked: packed(ands.map(({ out }) => v[out])),
          'check tag': this.ourTag('check', n, ands.map(u)),
        };
        this.expect(theirTag(), await this.swap('wires', claim), 'check');
      }
    }

    let outputs = [];
    for (const reader of [1, 0].filter((each) => readBy(each).length > 0)) {
      const opening = ['wires', 'output', this.counts.chunk, readBy(reader).map((w) => lambda[w])];
      if (reader !== party) this.sendOpening(...opening);
      else outputs = (await this.receiveOpening(...opening)).map((bit, i) => bit ^ v[readBy(party)[i]]);
    }
    return outputs;
  }

  async runHalfGates({ chunks, values, ownedBy, readBy }) {
    const [{ party }, chosen] = [this, ownedBy(1)];
    const ots = party === 0 ? await this.sendOts(chosen.length) : (await this.receiveOts(chosen.length))[1];
    const L = await this.inputLabels(values);
    for (const [i, w] of chosen.entries()) L[w] = ots[i];
    for (const chunk of chunks) {
      const rows = party === 0 ? [] : blocksIn(await this.receive('gates'));
      for (const { and, a, b, out } of chunk) {
        L[out] = L[a] ^ L[b];
        if (!and) continue;
        const [hash, halves] = this.hashGate(L[a], L[b]);
        if (halves) rows.push(halves[0] ^ times(lowBit(L[b]), this.delta), halves[1] ^ L[a]);
        const [T0, T1] = halves ? rows.slice(-2) : rows.splice(0, 2);
        L[out] = hash ^ times(lowBit(L[a]), T0) ^ times(lowBit(L[b]), T1 ^ L[a]);
      }
      if (party === 0) this.say('gates', { tables: joined(rows, 16) });
    }
    const coloursFor = (reader) => readBy(reader).map((w) => lowBit(L[w]));
    if (readBy(1 - party).length > 0) this.say('wires', { output: packed(coloursFor(1 - party)) });
    const theirs = readBy(party).length > 0 ? bitsIn(await this.receive('wires'), readBy(party).length) : [];
    return coloursFor(party).map((colour, i) => colour ^ theirs[i]);
  }
}
