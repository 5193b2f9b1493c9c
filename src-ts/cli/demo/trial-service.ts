// The server's side of the speed page.
import { createHash } from 'node:crypto';
import { baseSend, type Channel, OtSender, type Pairs, webSocketChannel } from '../../ot.js';
import type { Service } from '../../server/service.js';
import { concat } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { SERVICE, TRIALS, type Trial } from './trials.js';

/** Few trials run at once, because each holds all its messages in memory and keeps a core busy. */
const MAX_RUNNING = 4;
/** These exceed the largest message of any trial, and all that a page may send before it is read. */
const LIMITS = { maxMessageBytes: 2 ** 22, maxUnreadBytes: 2 ** 24 };
const WORDS_PER_MESSAGE = 4;

/** Hashes the chosen messages, and then the others. It swaps them in place, so that `m0` holds the chosen ones. */
function digests({ m0, m1 }: Pairs, choices: Uint8Array): Uint8Array {
  const [chosen, other] = [m0, m1].map((run) => new Int32Array(run.buffer, run.byteOffset, run.length / 4));
  for (let word = 0; word < chosen.length; word++) {
    const transfer = Math.floor(word / WORDS_PER_MESSAGE);
    const swap = (chosen[word] ^ other[word]) & -((choices[transfer >> 3] >> (transfer & 7)) & 1);
    chosen[word] ^= swap;
    other[word] ^= swap;
  }
  return concat([m0, m1].map((run) => createHash('sha256').update(run).digest()));
}

async function serveTrial(channel: Channel, trial: Trial, timeoutMs: number): Promise<void> {
  const { count, rounds } = trial;
  await channel.send(new Uint8Array());
  const sender = 'extension' in trial ? await OtSender.setup(channel, { ...trial.extension, timeoutMs }) : undefined;
  const protocol = 'base' in trial ? trial.base : undefined;
  try {
    let pairs: Pairs | undefined;
    for (let round = 0; round < rounds; round++) {
      pairs = await (sender?.random(count, { out: pairs }) ?? baseSend(channel, count, { protocol, timeoutMs }));
      const choices = await channel.receive(AbortSignal.timeout(timeoutMs));
      if (choices.length !== count / 8) throw new OtError('BAD_MESSAGE', 'the choices have the wrong length');
      await channel.send(digests(pairs, choices));
    }
  } finally {
    sender?.close();
  }
}

export const trialService: Service = {
  name: SERVICE,
  async start({ timeoutMs, logger }) {
    let running = 0;
    return {
      accept({ socket, url }) {
        const trial = TRIALS.find((_, position) => url.searchParams.get('trial') === `${position}`);
        if (!trial) throw new OtError('NOT_FOUND', 'there is no such trial');
        if (running === MAX_RUNNING) throw new OtError('BUSY', 'too many trials are running');
        running++;
        const channel = webSocketChannel(socket, LIMITS);
        serveTrial(channel, trial, timeoutMs)
          .catch((error) => logger[error instanceof OtError ? 'info' : 'warn']({ err: error }, 'trial failed'))
          .finally(() => {
            running--;
            channel.close();
          });
      },
      close() {},
    };
  },
};
