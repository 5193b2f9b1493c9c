// The two ways in which a helper holds a deck. Neither looks at a draw's validity until the deck has ended.

import type { ReceiverKernels } from '../../kernels/generated/receiver.js';
import { concat, readU32 } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Call } from '../call.js';
import { deckBytesOf, entriesPerMessage, entryBytesOf, type Terms } from '../deck/format.js';
import { Sieve } from '../sieve.js';
import { MAX_DATA_BYTES } from '../wire.js';

export interface Holding {
  take(bytes: Uint8Array): void;
  /** Once the deck is whole, serves the receiver until it has had all its rows. */
  answer(call: Call): Promise<void>;
  close(): void;
}

/** Fills the allowance beyond a receiver's draws. No deck has this position. */
export const NO_DRAW = 0xffff_ffff;

const badDraw = (): OtError => new OtError('BAD_MESSAGE', 'a position was repeated or out of range');

/**
 * The helper's memory for a deck, with a reply in the making and one unread. It follows the allowance and not the
 * draws, since the sender can see a refusal.
 */
export function holdingBytes(terms: Terms): number {
  const [entryBytes, { allowance }] = [entryBytesOf(terms), terms];
  const replies = 2 * Math.min(allowance, entriesPerMessage(terms)) * entryBytes;
  return replies + (terms.session ? deckBytesOf(terms) + 4 * allowance : Sieve.bytesFor(allowance, entryBytes));
}

/** Keeps only the rows at the first `draws` positions. There is a position for each row of the allowance. */
export function holdDrawn(kernels: ReceiverKernels, terms: Terms, positions: Uint32Array, draws: number): Holding {
  const entryBytes = entryBytesOf(terms);
  const sieve = new Sieve(kernels, positions, entryBytes);
  return {
    take: (bytes) => sieve.take(bytes),
    async answer(call) {
      if (sieve.found !== draws) throw badDraw();
      const step = entriesPerMessage(terms);
      const reply = new Uint8Array(Math.min(step, draws) * entryBytes);
      for (let first = 0; first < draws; first += step)
        await call.write(sieve.copyEntries(reply.subarray(0, (draws - first) * entryBytes), first));
    },
    close: () => sieve.close(),
  };
}

function expire(error: OtError | undefined): never {
  throw error?.code === 'TIMEOUT' ? new OtError('CLOSED', 'the session expired while idle') : error;
}

/** A session: keeps every row, and answers positions as they come. */
export function holdWhole(terms: Terms, idleMs: number): Holding {
  const entryBytes = entryBytesOf(terms);
  let deck = new Uint8Array(deckBytesOf(terms));
  let filled = 0;

  function entriesAt(positions: Uint8Array, from: number, to: number): Uint8Array {
    const entries: Uint8Array[] = [];
    for (let at = from; at < to; at += 4) {
      const position = readU32(positions, at);
      if (position >= terms.rows) throw badDraw();
      entries.push(deck.subarray(position * entryBytes, (position + 1) * entryBytes));
    }
    return entries.length === 1 ? entries[0] : concat(entries);
  }

  return {
    take(bytes) {
      deck.set(bytes, filled);
      filled += bytes.length;
    },
    async answer(call) {
      const step = 4 * entriesPerMessage(terms);
      // One message more than is allowed gets in, so that the receiver hears ALLOWANCE rather than losing its link.
      call.expected = 4 * terms.allowance + MAX_DATA_BYTES;
      for (let left = terms.allowance; left > 0; ) {
        const positions = await call.readSome(idleMs).catch(expire);
        if (positions.length % 4 !== 0) throw new OtError('BAD_MESSAGE', 'a message ended inside a position');
        left -= positions.length / 4;
        if (left < 0) throw new OtError('ALLOWANCE', `this deck allows ${terms.allowance} draws`);
        for (let at = 0; at < positions.length; at += step)
          await call.write(entriesAt(positions, at, Math.min(at + step, positions.length)));
      }
    },
    close() {
      deck = new Uint8Array();
    },
  };
}
