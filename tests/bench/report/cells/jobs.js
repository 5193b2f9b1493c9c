// What the sender and the receiver each do in a two-party cell. A job is JSON, so that the receiver can send it over.
import { baseReceive, baseSend, OneOfNReceiver, OneOfNSender, OT_CHUNK, OtReceiver, OtSender } from 'helix-ot/ot';
import { simulatedLink } from './link.js';

/** A simulated link delivers early, so a channel must be able to hold all that is in flight. */
export const CHANNEL_OPTIONS = { maxUnreadBytes: 2 ** 31 };

const LENGTH = 16;
const messagesFor = (count) => new Uint8Array(LENGTH * count).fill(1);
const choicesFor = (count) => new Uint8Array(Math.ceil(count / 8)).fill(0x5a);

async function drain(stream) {
  for await (const _ of stream);
}

/** A run that includes the base OTs. */
const withSetup = (Party, channel, options, work) => async () => {
  const party = await Party.setup(channel, options);
  await work(party);
  party.close();
};

/** A run that streams random or correlated OTs from a party that is set up, and has made `before` of them. */
async function streaming(Party, channel, count, { flavour, before = 0, ...options }, out) {
  const party = await Party.setup(channel, options);
  const run = (ots) => drain(party[`${flavour}Stream`](ots, { out }));
  await run(before);
  return () => run(count);
}

/** Each does what is not timed, and gives the run that is. */
const JOBS = {
  base: {
    sender: (channel, count, options) => () => baseSend(channel, count, options),
    receiver: (channel, count, options) => () => baseReceive(channel, choicesFor(count), count, options),
  },

  extension: {
    sender(channel, count, options) {
      const out = { m0: messagesFor(OT_CHUNK), m1: messagesFor(OT_CHUNK) };
      return withSetup(OtSender, channel, options, (party) => drain(party.randomStream(count, { out })));
    },
    receiver(channel, count, options) {
      const out = messagesFor(OT_CHUNK);
      return withSetup(OtReceiver, channel, options, (party) => drain(party.randomStream(count, { out })));
    },
  },

  /** One call, into memory that is not yet touched. */
  correlated: {
    sender: (channel, count, options) => withSetup(OtSender, channel, options, (party) => party.correlated(count)),
    receiver: (channel, count, options) =>
      withSetup(OtReceiver, channel, options, (party) => party.correlated(choicesFor(count), count)),
  },

  stream: {
    sender(channel, count, options) {
      const [m0, m1] = [messagesFor(OT_CHUNK), messagesFor(OT_CHUNK)];
      return streaming(OtSender, channel, count, options, options.flavour === 'random' ? { m0, m1 } : m0);
    },
    receiver: (channel, count, options) => streaming(OtReceiver, channel, count, options, messagesFor(OT_CHUNK)),
  },

  /** The sender computes one of each OT's N messages. */
  oneOfN: {
    sender(channel, count, options) {
      const step = Math.min(count, OT_CHUNK);
      const choices = new Uint8Array(step * Math.ceil(options.bits / 8)).fill(1);
      return withSetup(OneOfNSender, channel, options, async (party) => {
        const messages = await party.random(count);
        for (let first = 0; first < count; first += step) messages.at(choices, first);
      });
    },
    receiver(channel, count, options) {
      const out = messagesFor(count);
      return withSetup(OneOfNReceiver, channel, options, (party) => party.random(count, { out }));
    },
  },

  flavour: {
    async sender(channel, count, { flavour, ...options }) {
      const [party, m0, m1] = [await OtSender.setup(channel, options), messagesFor(count), messagesFor(count)];
      return {
        chosen: () => party.send(m0, m1, LENGTH),
        correlated: () => party.sendOffsets(m1, LENGTH, { out: m0 }),
        random: () => party.random(count, { out: { m0, m1 } }),
      }[flavour];
    },
    async receiver(channel, count, { flavour, ...options }) {
      const [party, choices, out] = [await OtReceiver.setup(channel, options), choicesFor(count), messagesFor(count)];
      return {
        chosen: () => party.receive(choices, count, LENGTH, { out }),
        correlated: () => party.receiveOffsets(choices, count, LENGTH, { out }),
        random: () => party.random(count, { out }),
      }[flavour];
    },
  },
};

/** Readies one role of a job. Each call of the result is a run, and gives its `bytes` both ways and its `busyMs`. */
export async function prepareRole(role, channel, { kind, count, options, link }) {
  const linked = link ? simulatedLink(channel, link) : channel;
  let [bytes, waitedMs] = [0, 0];
  const metered = {
    ...linked,
    send(message) {
      bytes += message.length;
      return linked.send(message);
    },
    async receive(signal) {
      const began = performance.now();
      const message = await linked.receive(signal);
      waitedMs += performance.now() - began;
      bytes += message.length;
      return message;
    },
  };
  const run = await JOBS[kind][role](metered, count, options);
  return async () => {
    [bytes, waitedMs] = [0, 0];
    const began = performance.now();
    await run();
    return { bytes, busyMs: performance.now() - began - waitedMs };
  };
}

export const sendJson = (channel, value) => channel.send(new TextEncoder().encode(JSON.stringify(value)));

export const receiveJson = async (channel) => JSON.parse(new TextDecoder().decode(await channel.receive()));
