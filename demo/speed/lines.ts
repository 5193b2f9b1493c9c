// The lines of the speed page: what each is called, and how it is measured.
import type { Server, Site } from '../../src-ts/cli/demo/contract.js';
import { type Family, TRIALS } from '../../src-ts/cli/demo/trials.js';
import { SERVERS } from '../common/health.js';
import type { Caller } from '../common/rpc.js';
import type { SpeedMethods } from './speed.worker.js';
import type { Measurement } from './timing.js';

/** Each is the id of a section of the page. */
export type Group = Family | 'replica' | 'curve';

export interface Line {
  group: Group;
  label: string;
  note: string;
  /** The servers that take part. */
  needs: Server[];
  measure(signal: AbortSignal): Promise<Measurement>;
}

export function linesOf({ sender, helper, replica }: Site, call: Caller<SpeedMethods>): Line[] {
  const lookups = (url: string, label: string, together: boolean, note: string): Line => ({
    group: 'replica',
    label,
    note,
    needs: SERVERS,
    measure: (signal) => call('replica', { sender: url, helper, together }, { signal }),
  });
  const curve = (label: 'libsodium.js' | 'helix-ot', note: string): Line => ({
    group: 'curve',
    label,
    note,
    needs: [],
    measure: () => call('x25519', label),
  });
  const transfers = TRIALS.map(
    ({ family, label, note }, position): Line => ({
      group: family,
      label,
      note,
      needs: ['sender'],
      measure: (signal) => call('transfers', { server: sender, position }, { signal }),
    }),
  );
  return [
    ...(replica
      ? [
          lookups(replica.url, 'One at a time', false, 'Each waits for the last, as in a search box.'),
          lookups(
            replica.url,
            'Many in one call',
            true,
            'They share round trips, and each server’s pass over the table.',
          ),
        ]
      : []),
    ...transfers,
    curve('libsodium.js', 'The usual library, one multiplication a call.'),
    curve('helix-ot', 'The same multiplications, in one batch.'),
  ];
}
