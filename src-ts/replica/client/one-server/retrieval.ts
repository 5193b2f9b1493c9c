// Buckets from the sender alone, which multiplies its table by an encrypted choice of a row in each half.
//
// The sender can spoil any rows that it likes, and must not learn whether they were wanted. So all of a round's traffic
// is over before its first row is opened, every row is opened, and a false one marks the server for all later calls.
import { LATTICE_SECRET_LEN } from '../../../kernels/generated/lattice.js';
import { distrust } from '../../../lookup/distrust.js';
import type { Connection, Method } from '../../../lookup/method.js';
import type { LookupCall } from '../../../lookup/wire.js';
import { Refusal } from '../../../rpc/messages.js';
import { lookupsPerSlice } from '../../format/calls.js';
import type { Manifest } from '../../format/manifest.js';
import { type RowLayout, rowLayoutOf } from '../../format/rows.js';
import { itemAt } from '../../format/tree-hash.js';
import { ServedAgreement } from '../agreement.js';
import type { Announcements } from '../announcements.js';
import { onCall } from '../calls.js';
import { replicaMethod } from '../method.js';
import { NotYet, type Retrieval, type Steps } from '../steps.js';
import { type LatticeRequest, loadLattice } from './lattice.js';

/** A lookup's secrets, requests and bodies, in all its rounds. */
function heldBytes(manifest: Manifest): number {
  const bytesOf = ({ requestBytes, bodyBytes }: RowLayout): number => LATTICE_SECRET_LEN + requestBytes + bodyBytes;
  const { shelf } = manifest;
  return bytesOf(rowLayoutOf(manifest)) + (shelf ? shelf.stripes * bytesOf(rowLayoutOf(shelf)) : 0);
}

async function load(connection: Connection, announcements: Announcements): Promise<Omit<Steps, 'access'>> {
  const { backend, sender } = connection.settings;
  const lattice = await loadLattice(backend);
  /** The calls that have brought a false row. */
  const spoiled = new WeakSet<LookupCall>();

  const fetch: Retrieval['fetch'] = async (
    attempt,
    { table: { manifest }, admission },
    { halves, positions, report },
  ) => {
    const [call, layout, count] = [admission.call as LookupCall, rowLayoutOf(halves), positions.length / 2];
    const requests: LatticeRequest[] = [];
    const bodies: Uint8Array[] = [];
    const wipeRequests = (): void => requests.forEach((request) => void request.wipe());

    /** Each request has a secret of its own, in every round and attempt. */
    async function send(): Promise<void> {
      while (requests.length < count) {
        const request = await lattice.request(halves, positions.subarray(2 * requests.length).subarray(0, 2));
        requests.push(request);
        if (attempt.ended) request.wipe();
        await call.write(request.bytes);
      }
    }

    async function receive(): Promise<Uint8Array> {
      const masks = await call.read(layout.maskBytes);
      for (const most = lookupsPerSlice(layout); bodies.length < count; ) {
        report(bodies.length);
        const lookups = Math.min(most, count - bodies.length);
        const slice = await call.read(lookups * layout.bodyBytes);
        for (let i = 0; i < lookups; i++) bodies.push(itemAt(slice, i, layout.bodyBytes));
      }
      report(count);
      return masks;
    }

    const keepRequests = attempt.defer(wipeRequests);
    const [masks] = await onCall(call, () => Promise.all([receive(), send()])).catch((error) => {
      throw error instanceof Refusal && error.code === 'BUSY' ? new NotYet(error.message, error.party) : error;
    });
    const isLastRound = halves === (manifest.shelf ?? manifest);
    if (isLastRound) call.scope.end();
    keepRequests();

    // Nothing stops this once it has begun, so that an abort cannot hide a false row from the mark.
    return async () => {
      const pairs: Uint8Array[] = [];
      let allValid = true;
      for (const [i, request] of requests.entries()) {
        const { buckets, valid } = await request.open(masks, bodies[i], halves.roots);
        if (!valid) spoiled.add(call);
        // An earlier mark would let the server break off the last round, spoil other rows in each retry, and so search.
        if (isLastRound && spoiled.has(call)) distrust(sender);
        allValid &&= valid;
        pairs.push(buckets);
      }
      return { pairs, valid: allValid };
    };
  };

  return { agreement: new ServedAgreement(connection, announcements), retrieval: { needs: 'call', heldBytes, fetch } };
}

export const method = (connection: Connection): Promise<Method> => replicaMethod(connection, load);
