// The two ways in which a helper holds a deck. Neither looks at a draw's validity until the deck has ended.
import type { DealerKernels } from '../../kernels/generated/dealer.js';
import type { LookupCall, Message } from '../../lookup/wire.js';
import { MAX_DATA_BYTES } from '../../rpc/messages.js';
import { concat, readU32 } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Scope } from '../../util/scope.js';
import { deckBytesOf, entriesPerMessage, entryBytesOf, type Terms } from '../format/deck.js';
import { PositionFilter } from '../format/position-filter.js';

export interface HeldDeck {
  /** Takes the deck's next bytes. */
  take(bytes: Uint8Array): void;
  /** Once the deck is whole, serves the receiver until it has had all its rows. */
  answer(call: LookupCall): Promise<void>;
}

/** The helper charges this much for a ticket's own objects. */
export const TICKET_BYTES = 2048;

const badDraw = (): OtError => new OtError('BAD_MESSAGE', 'a position was repeated or out of range');

/**
 * The helper's memory for a deck, with a reply in the making and one unread. It follows the allowance and not the
 * draws, since the sender can see a refusal.
 */
export function heldBytesOf(terms: Terms): number {
  const [entryBytes, { allowance }] = [entryBytesOf(terms), terms];
  const replies = 2 * Math.min(allowance, entriesPerMessage(terms)) * entryBytes;
  const kept = terms.session ? deckBytesOf(terms) + 4 * allowance : PositionFilter.bytesFor(allowance, entryBytes);
  return TICKET_BYTES + replies + kept;
}

/** Keeps only the drawn rows. There is a position for each row of the allowance, drawn or not. */
export function holdDrawn(
  kernels: DealerKernels,
  scope: Scope,
  terms: Message<'ticket'>,
  positions: Uint32Array,
): HeldDeck {
  const [entryBytes, { draws }] = [entryBytesOf(terms), terms];
  const filter = new PositionFilter(kernels, scope, positions, entryBytes);
  return {
    take: (bytes) => filter.take(bytes),
    async answer(call) {
      if (filter.found !== draws) throw badDraw();
      const step = entriesPerMessage(terms);
      const reply = new Uint8Array(Math.min(step, draws) * entryBytes);
      for (let first = 0; first < draws; first += step) {
        await call.write(filter.copyEntries(reply.subarray(0, (draws - first) * entryBytes), first));
      }
    },
  };
}

/** A session: keeps every row, and answers positions as they come. */
export function holdWhole(terms: Terms, idleMs: number): HeldDeck {
  const entryBytes = entryBytesOf(terms);
  const deck = new Uint8Array(deckBytesOf(terms));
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
      const idle = call.scope.endAfter(idleMs, () => new OtError('CLOSED', 'the session expired while idle'));
      // One message more than is allowed gets in, so that the receiver hears ALLOWANCE rather than losing its link.
      call.expectedBytes = 4 * terms.allowance + MAX_DATA_BYTES;
      for (let left = terms.allowance; left > 0; idle.restart()) {
        const positions = await call.readWhenever();
        idle.pause();
        if (positions.length % 4 !== 0) throw new OtError('BAD_MESSAGE', 'a message ended inside a position');
        left -= positions.length / 4;
        if (left < 0) throw new OtError('ALLOWANCE', `this deck allows ${terms.allowance} draws`);
        for (let at = 0; at < positions.length; at += step) {
          await call.write(entriesAt(positions, at, Math.min(at + step, positions.length)));
        }
      }
    },
  };
}
