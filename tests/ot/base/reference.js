// The base OTs a second time, on libsodium.js and from docs/spec/base-ot.md. It shares no code with the library,
// takes no care over timing, and also runs in browsers, where it is the benchmark's baseline.
import sodium from 'libsodium-wrappers-sumo';

await sodium.ready;

const Q = 3329;
const PIECE = 2 ** 20;
const EMPTY = new Uint8Array();
const encoder = new TextEncoder();

const mul = sodium.crypto_scalarmult_ristretto255;
const mulBase = sodium.crypto_scalarmult_ristretto255_base;
const add = sodium.crypto_core_ristretto255_add;
const sub = sodium.crypto_core_ristretto255_sub;
const toGroup = sodium.crypto_core_ristretto255_from_hash;

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const split = (bytes, size) => times(Math.ceil(bytes.length / size), (i) => bytes.subarray(i * size, (i + 1) * size));
const xor = (a, b) => a.map((byte, i) => byte ^ b[i]);

export function join(parts) {
  const whole = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  parts.reduce((at, part) => {
    whole.set(part, at);
    return at + part.length;
  }, 0);
  return whole;
}

/** Items of random bytes, drawn in bulk from the platform, since libsodium.js draws them slowly. */
function draw(count, size) {
  const bytes = new Uint8Array(count * size);
  for (const piece of split(bytes, 65_536)) crypto.getRandomValues(piece);
  return split(bytes, size);
}
const scalars = (count) => draw(count, 64).map((wide) => sodium.crypto_core_ristretto255_scalar_reduce(wide));

const scratch = new Uint8Array(8192);
const scratchView = new DataView(scratch.buffer);

export function xof(length, label, ...fields) {
  let at = 0;
  for (const field of [`ot1/${label}`, ...fields]) {
    const body = scratch.subarray(at + 4);
    let size = field.length;
    if (typeof field === 'string') size = encoder.encodeInto(field, body).written;
    else if (typeof field === 'number') {
      size = 8;
      scratchView.setUint32(at + 4, field, true);
      scratchView.setUint32(at + 8, 0);
    } else body.set(field);
    scratchView.setUint32(at, size, true);
    at += 4 + size;
  }
  return sodium.crypto_xof_shake256(length, scratch.subarray(0, at));
}

export function pack(numbers) {
  const bytes = new Uint8Array(1152);
  for (let i = 0; i < 384; i++) {
    const pair = numbers[2 * i] + 4096 * numbers[2 * i + 1];
    bytes.set([pair, pair >> 8, pair >> 16], 3 * i);
  }
  return bytes;
}

export const unpack = (bytes) => split(bytes, 3).flatMap(([a, b, c]) => [a + 256 * (b & 15), (b >> 4) + 16 * c]);

const toVec = (bytes) =>
  split(bytes, 32).flatMap((word) => {
    let x = BigInt(`0x${sodium.to_hex(word.toReversed())}`);
    return times(12, () => {
      x = BigInt.asUintN(256, x) * BigInt(Q);
      return Number(x >> 256n);
    });
  });

export const hashToGroup = (sid, i, b, r) => toGroup(xof(64, 'mr-h', sid, i, b, r));
export const hashToVector = (sid, i, b, rho, r) => toVec(xof(2048, 'kem-h', sid, i, b, rho, r));

// A sender gives its offer and a function from the request to [answer, keys[i][b]]. A receiver gives its request and a
// function from the offer and the answer to keys[i].
const PROTOCOLS = {
  'masny-rindal': {
    leader: 'receiver',
    sender() {
      const [a] = scalars(1);
      const A = mulBase(a);
      const keys = (sid, r, i) =>
        [0, 1].map((b) => xof(16, 'mr-k', sid, i, b, A, ...r, mul(a, add(r[b], hashToGroup(sid, i, b, r[1 - b])))));
      return [A, (sid, request) => [EMPTY, split(request, 64).map((pair, i) => keys(sid, split(pair, 32), i))]];
    },
    receiver(sid, choices) {
      const x = scalars(choices.length);
      const seeds = draw(choices.length, 64);
      const pairs = choices.map((c, i) => {
        const r = [];
        r[1 - c] = toGroup(seeds[i]);
        r[c] = sub(mulBase(x[i]), hashToGroup(sid, i, c, r[1 - c]));
        return r;
      });
      return [
        join(pairs.flat()),
        (A) => choices.map((c, i) => xof(16, 'mr-k', sid, i, c, A, ...pairs[i], mul(x[i], A))),
      ];
    },
  },

  'chou-orlandi': {
    leader: 'sender',
    sender(_, n) {
      const [a] = scalars(1);
      const A = mulBase(a);
      const T = mul(a, A);
      const keys = (sid, B, i) => {
        let P;
        return times(n, (b) => {
          P = b === 0 ? mul(a, B) : sub(P, T);
          return xof(16, 'co', sid, i, b, A, B, P);
        });
      };
      return [A, (sid, request) => [EMPTY, split(request, 32).map((B, i) => keys(sid, B, i))]];
    },
    receiver(sid, choices, A) {
      const x = scalars(choices.length);
      const multiple = (c) => (c === 1 ? A : mul(join([Uint8Array.of(c, c >> 8), new Uint8Array(30)]), A));
      const B = choices.map((c, i) => (c === 0 ? mulBase(x[i]) : add(multiple(c), mulBase(x[i]))));
      return [join(B), () => choices.map((c, i) => xof(16, 'co', sid, i, c, A, B[i], mul(x[i], A)))];
    },
  },

  'naor-pinkas': {
    leader: 'sender',
    answers: true,
    sender(sid) {
      const [a] = scalars(1);
      const [A, C, [z], [r]] = [mulBase(a), toGroup(draw(1, 64)[0]), draw(1, 16), draw(1, 32)];
      const aC = mul(a, C);
      const keys = (Y, i) => {
        const aY = mul(a, Y);
        return [aY, sub(aC, aY)].map((P, b) => xof(16, 'np', sid, i, b, A, C, Y, z, P));
      };
      return [join([A, C, xof(32, 'com', sid, 0, z, r)]), (_, request) => [join([z, r]), split(request, 32).map(keys)]];
    },
    receiver(sid, choices, offer) {
      const [A, C, commitment] = split(offer, 32);
      const x = scalars(choices.length);
      const Y = choices.map((c, i) => (c === 0 ? mulBase(x[i]) : sub(C, mulBase(x[i]))));
      const finish = (_, answer) => {
        const z = answer.subarray(0, 16);
        if (!sodium.memcmp(commitment, xof(32, 'com', sid, 0, z, answer.subarray(16)))) throw new Error('bad opening');
        return choices.map((c, i) => xof(16, 'np', sid, i, c, A, C, Y[i], z, mul(x[i], A)));
      };
      return [join(Y), finish];
    },
  },

  'masny-rindal-mlkem': {
    leader: 'receiver',
    answers: true,
    sender() {
      const transfer = (sid, record, i) => {
        const [rho, r] = [record.subarray(0, 32), split(record.subarray(32), 1152)];
        const sealed = draw(2, 32).map((coins, b) => {
          const hash = hashToVector(sid, i, b, rho, r[1 - b]);
          const key = join([pack(unpack(r[b]).map((number, j) => (number + hash[j]) % Q)), rho]);
          return sodium.crypto_kem_mlkem768_enc_deterministic(key, coins);
        });
        const cts = sealed.map(({ ciphertext }) => ciphertext);
        return {
          cts,
          keys: sealed.map(({ sharedSecret }, b) => xof(16, 'kem-k', sid, i, b, rho, ...r, ...cts, sharedSecret)),
        };
      };
      const answer = (sid, request) => {
        const transfers = split(request, 2336).map((record, i) => transfer(sid, record, i));
        return [join(transfers.flatMap(({ cts }) => cts)), transfers.map(({ keys }) => keys)];
      };
      return [EMPTY, answer];
    },
    receiver(sid, choices) {
      const transfers = choices.map((c, i) => {
        const { publicKey, privateKey } = sodium.crypto_kem_mlkem768_seed_keypair(draw(1, 64)[0]);
        const [t, rho] = split(publicKey, 1152);
        const r = [];
        r[1 - c] = pack(toVec(draw(1, 2048)[0]));
        const hash = hashToVector(sid, i, c, rho, r[1 - c]);
        r[c] = pack(unpack(t).map((number, j) => (number - hash[j] + Q) % Q));
        return { privateKey, record: [rho, ...r] };
      });
      const finish = (_, answer) =>
        split(answer, 2176).map((pair, i) => {
          const [cts, c] = [split(pair, 1088), choices[i]];
          const secret = sodium.crypto_kem_mlkem768_dec(cts[c], transfers[i].privateKey);
          return xof(16, 'kem-k', sid, i, c, ...transfers[i].record, ...cts, secret);
        });
      return [join(transfers.flatMap(({ record }) => record)), finish];
    },
  },
};

/** One party's header, its session id if it knows it, and a function from the peer's first message to [sid, body]. */
export function handshake(role, count, options) {
  const { protocol = 'masny-rindal', n = 2, length = 16, chosen, ids, context = EMPTY, nonce } = options;
  const values = ['base', protocol, count, n, length, chosen ? 1 : 0, ids?.sender ?? '', ids?.receiver ?? '', context];
  const prints = join([...values, nonce ?? EMPTY].map((value) => xof(4, 'setting', value)));
  const headerOf = (isSender) => join([Uint8Array.of(2, isSender ? 0 : 1), prints]);
  const drawn = !nonce && PROTOCOLS[protocol].leader === role ? draw(1, 32)[0] : undefined;
  const sidOf = (bytes) => bytes && xof(32, 'sid', 2, ...values, bytes);
  const sid = sidOf(nonce ?? drawn);
  const accept = (message) => {
    const due = headerOf(role !== 'sender');
    if (!sodium.memcmp(due, message.subarray(0, due.length))) throw new Error('the settings differ');
    const rest = message.subarray(due.length);
    return sid ? [sid, rest] : [sidOf(rest.subarray(0, 32)), rest.subarray(32)];
  };
  return { header: join([headerOf(role === 'sender'), drawn ?? EMPTY]), sid, accept };
}

const randomMessage = (key, length) => (length === 16 ? key : xof(length, 'pad', key));

/** Returns the messages for each choice. */
export async function send(channel, count, options = {}) {
  const { protocol = 'masny-rindal', n = 2, length = 16, messages } = options;
  const { leader, sender } = PROTOCOLS[protocol];
  const own = handshake('sender', count, { ...options, chosen: messages });
  const [offer, respond] = sender(own.sid, n);
  channel.send(join([own.header, offer]));
  const [sid, body] = own.accept(await channel.receive());
  const [answer, keys] = respond(sid, leader === 'sender' && count > 0 ? await channel.receive() : body);
  if (answer.length > 0) channel.send(answer);
  if (!messages) return times(n, (b) => join(keys.map((row) => randomMessage(row[b], length))));
  const masked = messages.map((run, b) => xor(run, join(keys.map((row) => xof(length, 'pad', row[b])))));
  for (const piece of split(join(masked), PIECE)) channel.send(piece);
  return messages;
}

/** Takes an array with a number for each transfer, and returns the chosen messages. */
export async function receive(channel, choices, options = {}) {
  const { protocol = 'masny-rindal', n = 2, length = 16, chosen } = options;
  const { leader, answers, receiver } = PROTOCOLS[protocol];
  const count = choices.length;
  const own = handshake('receiver', count, options);
  const early = leader === 'receiver' ? receiver(own.sid, choices) : undefined;
  channel.send(join([own.header, early?.[0] ?? EMPTY]));
  const [sid, offer] = own.accept(await channel.receive());
  const [request, finish] = early ?? receiver(sid, choices, offer);
  if (!early && count > 0) channel.send(request);
  const keys = finish(offer, answers && (count > 0 || !early) ? await channel.receive() : EMPTY);
  if (!chosen) return join(keys.map((key) => randomMessage(key, length)));
  const masked = join(await Promise.all(times(Math.ceil((n * count * length) / PIECE), () => channel.receive())));
  const start = (i) => (choices[i] * count + i) * length;
  return join(keys.map((key, i) => xor(masked.subarray(start(i), start(i) + length), xof(length, 'pad', key))));
}
