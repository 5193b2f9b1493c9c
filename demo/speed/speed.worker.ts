// The measurements. Every result is checked before its time is reported.
import { baseReceive, type Channel, OtError, OtReceiver, webSocketChannel } from 'helix-ot/ot';
import { loadPrimitives } from 'helix-ot/primitives';
import sodium from 'libsodium-wrappers';
import { ROUNDS, SERVICE, TRIALS, type Trial } from '../../src-ts/cli/demo/trials.js';
import { expose } from '../common/rpc.js';

const MULTIPLICATIONS = 512;
const POINT_BYTES = 32;
const MESSAGE_BYTES = 16;
const DIGEST_BYTES = 32;
const TIMEOUT_MS = 30_000;

export interface Measurement {
  perSecond: number;
  /** Both ways, for each OT. */
  bytesEach: number;
}

const random = (length: number): Uint8Array => crypto.getRandomValues(new Uint8Array(length));
const same = (a: Uint8Array, b: Uint8Array): boolean => a.length === b.length && a.every((byte, i) => byte === b[i]);

async function timed<T>(work: () => T | Promise<T>): Promise<[T, number]> {
  const start = performance.now();
  const result = await work();
  return [result, (performance.now() - start) / 1000];
}

/** A channel that adds up what it carries. */
function metered(channel: Channel): Channel & { bytes: number } {
  const meter = {
    bytes: 0,
    send(message: Uint8Array) {
      meter.bytes += message.length;
      return channel.send(message);
    },
    async receive(signal?: AbortSignal) {
      const message = await channel.receive(signal);
      meter.bytes += message.length;
      return message;
    },
    close: () => channel.close(),
  };
  return meter;
}

/** A server that takes the socket and then sends anything but its empty greeting has refused the trial. */
async function admitted(url: string): Promise<Channel> {
  const socket = new WebSocket(url);
  let answered = false;
  socket.addEventListener('message', () => {
    answered = true;
  });
  const channel = webSocketChannel(socket);
  const greeting = await channel.receive(AbortSignal.timeout(TIMEOUT_MS)).catch((error) => error);
  if (greeting.length === 0) return channel;
  channel.close();
  throw answered ? new OtError('BUSY', 'the server turned the trial away', 'peer') : greeting;
}

async function check(channel: Channel, choices: Uint8Array, messages: Uint8Array): Promise<void> {
  await channel.send(choices);
  const ours = new Uint8Array(await crypto.subtle.digest('SHA-256', messages as Uint8Array<ArrayBuffer>));
  const theirs = await channel.receive(AbortSignal.timeout(TIMEOUT_MS));
  if (!same(ours, theirs.subarray(0, DIGEST_BYTES)) || same(ours, theirs.subarray(DIGEST_BYTES))) {
    throw new OtError('INTEGRITY', 'the messages that arrived are not those that were chosen', 'peer');
  }
}

async function measure(channel: Channel & { bytes: number }, trial: Trial): Promise<Measurement> {
  const { count } = trial;
  const receiver = 'extension' in trial ? await OtReceiver.setup(channel, trial.extension) : undefined;
  const protocol = 'base' in trial ? trial.base : undefined;
  const out = new Uint8Array(count * MESSAGE_BYTES);
  async function transfer(): Promise<{ choices: Uint8Array; messages: Uint8Array }> {
    if (receiver) return receiver.random(count, { out });
    const choices = random(count / 8);
    return { choices, messages: await baseReceive(channel, choices, count, { protocol }) };
  }

  const best = { perSecond: 0, bytesEach: 0 };
  try {
    for (let round = 0; round < ROUNDS; round++) {
      channel.bytes = 0;
      const [{ choices, messages }, seconds] = await timed(transfer);
      best.perSecond = Math.max(best.perSecond, count / seconds);
      best.bytesEach = channel.bytes / count;
      await check(channel, choices, messages);
    }
  } finally {
    receiver?.close();
  }
  return best;
}

const methods = {
  /** X25519 multiplications a second, by each library on the same inputs. */
  async x25519(): Promise<{ sodium: number; helix: number; backend: string }> {
    const [primitives] = await Promise.all([loadPrimitives(), sodium.ready]);
    const scalars = random(MULTIPLICATIONS * POINT_BYTES);
    const points = primitives.x25519Base(random(scalars.length));
    const at = (run: Uint8Array, i: number): Uint8Array => run.subarray(i * POINT_BYTES, (i + 1) * POINT_BYTES);
    const best = { sodium: 0, helix: 0, backend: primitives.backend };
    for (let round = 0; round < ROUNDS; round++) {
      const [theirs, theirSeconds] = await timed(() =>
        Array.from({ length: MULTIPLICATIONS }, (_, i) => sodium.crypto_scalarmult(at(scalars, i), at(points, i))),
      );
      const [ours, ourSeconds] = await timed(() => primitives.x25519(scalars, points));
      if (!theirs.every((product, i) => same(product, at(ours, i))))
        throw new Error('the libraries disagree on X25519');
      best.sodium = Math.max(best.sodium, MULTIPLICATIONS / theirSeconds);
      best.helix = Math.max(best.helix, MULTIPLICATIONS / ourSeconds);
    }
    return best;
  },

  async trial({ server, position }: { server: string; position: number }): Promise<Measurement> {
    const channel = metered(await admitted(`${server}/-/${SERVICE}?trial=${position}`));
    return measure(channel, TRIALS[position]).finally(channel.close);
  },
};

export type SpeedMethods = typeof methods;

expose(methods);
