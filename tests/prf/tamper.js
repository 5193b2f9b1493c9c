// Channels that record messages, or do something to one of them.
import { channelPair } from 'helix-ot/prf';

/** A pair whose messages pass through `pass(message, side)`, which returns those to deliver, or 'kill'. */
export function tappedPair(pass) {
  return channelPair().map((end, side) => ({
    ...end,
    send(message) {
      const delivered = pass(message.slice(), side);
      if (delivered === 'kill') end.close();
      else for (const each of delivered) end.send(each);
    },
  }));
}

/** Applies a fault to the message of that number from that side, and passes the rest. */
export function faultAt(side, number, fault) {
  let seen = 0;
  return (message, from) => (from === side && seen++ === number ? fault(message) : [message]);
}

export const flip = (at, mask) => (message) => [message.map((byte, i) => (i === at ? byte ^ mask : byte))];

export const FAULTS = {
  killed: () => 'kill',
  stalled: () => [],
  truncated: (message) => [message.subarray(0, -1)],
  emptied: () => [new Uint8Array()],
  extended: (message) => [Uint8Array.of(...message, 0)],
};

/** The code of the error that a call ends with, or 'ok'. */
export const codeOf = (promise) =>
  promise.then(
    () => 'ok',
    (error) => (error.name === 'OtError' ? error.code : error),
  );
