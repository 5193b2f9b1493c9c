// Times OTs against the sender, and checks each round's messages with it.
import { baseReceive, type Channel, OtError, OtReceiver, webSocketChannel } from 'helix-ot/ot';
import { SERVICE, TRIALS, type Trial } from '../../src-ts/cli/demo/trials.js';
import { socketBytesOf } from '../common/framing.js';
import { persist } from '../common/persist.js';
import type { Context } from '../common/rpc.js';
import { random, same } from './bytes.js';
import { bestOf, type Measurement, sumOf, timed } from './timing.js';

const MESSAGE_BYTES = 16;
const DIGEST_BYTES = 32;

/** A WebSocket that adds up the bytes of its frames. */
class MeteredSocket extends WebSocket {
  bytes = 0;

  constructor(url: string) {
    super(url);
    this.addEventListener('message', ({ data }) => {
      this.bytes += socketBytesOf(data.byteLength, 'received');
    });
  }

  override send(frame: Uint8Array<ArrayBuffer>): void {
    this.bytes += socketBytesOf(frame.length, 'sent');
    super.send(frame);
  }
}

/** A server that takes the socket and then sends anything but its empty greeting has refused the trial. */
async function admission(socket: MeteredSocket, channel: Channel): Promise<void> {
  const greeting = await channel.receive().catch((error) => error);
  if (greeting.length === 0) return;
  throw socket.bytes > 0 ? new OtError('BUSY', 'the server turned the trial away', 'peer') : greeting;
}

async function check(channel: Channel, choices: Uint8Array, messages: Uint8Array): Promise<void> {
  await channel.send(choices);
  const ours = new Uint8Array(await crypto.subtle.digest('SHA-256', messages as Uint8Array<ArrayBuffer>));
  const theirs = await channel.receive();
  if (!same(ours, theirs.subarray(0, DIGEST_BYTES)) || same(ours, theirs.subarray(DIGEST_BYTES))) {
    throw new OtError('INTEGRITY', 'the messages that arrived are not those that were chosen', 'peer');
  }
}

async function measure(socket: MeteredSocket, channel: Channel, trial: Trial): Promise<Measurement> {
  const { count, rounds } = trial;
  const receiver = 'extension' in trial ? await OtReceiver.setup(channel, trial.extension) : undefined;
  const protocol = 'base' in trial ? trial.base : undefined;
  const out = new Uint8Array(count * MESSAGE_BYTES);
  async function transfer(): Promise<{ choices: Uint8Array; messages: Uint8Array }> {
    if (receiver) return receiver.random(count, { out });
    const choices = random(count / 8);
    return { choices, messages: await baseReceive(channel, choices, count, { protocol }) };
  }

  async function round(): Promise<Measurement> {
    socket.bytes = 0;
    const [{ choices, messages }, seconds] = await timed(transfer);
    const { bytes } = socket;
    await check(channel, choices, messages);
    return { count, seconds, bytes };
  }
  return (trial.family === 'silent' ? sumOf : bestOf)(round, rounds).finally(() => receiver?.close());
}

export function transfers(order: { server: string; position: number }, { signal }: Context): Promise<Measurement> {
  return persist(signal, async () => {
    const socket = new MeteredSocket(`${order.server}/-/${SERVICE}?trial=${order.position}`);
    const channel = webSocketChannel(socket);
    signal.addEventListener('abort', () => channel.close());
    try {
      await admission(socket, channel);
      return await measure(socket, channel, TRIALS[order.position]);
    } finally {
      channel.close();
    }
  });
}
