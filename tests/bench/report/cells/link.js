// A simulated full-duplex link, in real time.

/** The same in every process and page of one machine. */
const clock = () => performance.timeOrigin + performance.now();

/**
 * Wraps one end of a channel, whose other end must be wrapped too. Each message travels with the time at which the link
 * would deliver it, and the receiving end waits until then. So a party that computes does not hold up what it has sent.
 */
export function simulatedLink(channel, { latencyMs = 0, megabits }) {
  let freeAt = 0;
  return {
    ...channel,
    send(message) {
      freeAt = Math.max(freeAt, clock()) + (8 * message.length) / (1000 * megabits);
      channel.send(new Uint8Array(Float64Array.of(freeAt + latencyMs).buffer));
      return channel.send(message);
    },
    async receive(signal) {
      const [stamp, message] = [await channel.receive(signal), await channel.receive(signal)];
      const [due] = new Float64Array(new Uint8Array(stamp).buffer);
      while (clock() < due) await new Promise((resolve) => setTimeout(resolve, due - clock()));
      return message;
    },
  };
}
