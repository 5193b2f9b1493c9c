// Times lookups in the demo's replica. The library checks every answer against the table's hash.
import { connect } from 'helix-ot';
import { socketBytesOf } from '../common/framing.js';
import { persist } from '../common/persist.js';
import type { Context } from '../common/rpc.js';
import { bestOf, type Measurement, timed } from './timing.js';

const LOOKUPS = 64;
/** A file with long records gets fewer lookups, so that a round stays short. */
const MAX_ROUND_BYTES = 2 ** 22;

export interface ReplicaTrial {
  sender: string;
  helper: string;
  /** Whether a round's lookups are one call, or a call each. */
  together: boolean;
}

export async function replica({ together, ...servers }: ReplicaTrial, { signal }: Context): Promise<Measurement> {
  let bytes = 0;
  const receiver = await persist(signal, () =>
    connect({
      ...servers,
      signal,
      onMessage(_, direction, message) {
        bytes += socketBytesOf(message.length, direction);
      },
    }),
  );
  const { kind, count: records, allowance, rowBytes } = receiver.info;
  const count = Math.min(LOOKUPS, allowance, Math.ceil(MAX_ROUND_BYTES / rowBytes));
  const numbers = Array.from({ length: count }, (_, i) => i);
  // The page does not know a table's keys. A key that is absent costs the same as one that is there.
  const lookUp = (some: number[]): Promise<unknown> =>
    kind === 'keyed'
      ? receiver.lookupMany(some.map(String), { signal })
      : receiver.getMany(
          some.map((i) => i % records),
          { signal },
        );

  async function round(): Promise<Measurement> {
    bytes = 0;
    const [, seconds] = await timed(async () => {
      for (const some of together ? [numbers] : numbers.map((i) => [i])) await lookUp(some);
    });
    return { count, seconds, bytes };
  }
  return bestOf(() => persist(signal, round)).finally(() => receiver.close());
}
