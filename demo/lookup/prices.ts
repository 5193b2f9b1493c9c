// Says what each security mode would cost in a tab, before either is used.
import type { ServedDeck, ServedReplica, Site } from '../../src-ts/cli/demo/contract.js';
import { find } from '../common/dom.js';
import { bytes } from '../common/format.js';
import type { Method } from './lookup.worker.js';

/** By the id of the element that shows each. */
type Prices = Record<`${'price' | 'terms'}-${'computational' | 'unconditional'}` | 'price-servers', string>;

/** What a lookup in a replica sends besides its shares: the unlock, two passes, and the framing. */
const REQUEST_BYTES = 383;

const replicaPrices = (replica: ServedReplica): Prices => ({
  'price-computational': bytes(REQUEST_BYTES + replica.shareBytes.computational),
  'terms-computational': 'Each server’s share grows from a short key, so hiding your query rests on AES.',
  'price-unconditional': bytes(REQUEST_BYTES + replica.shareBytes.unconditional),
  'terms-unconditional': 'A random bit for every bucket. No computing power reads your query from one share.',
  'price-servers': `Each server holds the ${bytes(replica.bytes)} replica, so a lookup moves nothing between them.`,
});

function deckPrices({ kind, deckBytes, uploadBytes }: ServedDeck, method: Method): Prices {
  const session = method === 'session' || method === 'deck';
  const each = session ? 'session, or for each lookup in unconditional mode' : 'fetch, in either mode';
  return {
    'price-computational': 'under 1 kB',
    'terms-computational': 'Pads grow from a short key, so secrecy rests on AES and SHAKE.',
    'price-unconditional': bytes(uploadBytes[method === 'priority' || kind === 'keyed' ? 'priority' : 'helix']),
    'terms-unconditional': 'A random pad for every row, on every fetch. There are no sessions.',
    'price-servers': `The sender also deals the helper ${bytes(deckBytes)} for each ${each}.`,
  };
}

export function showPrices({ replica, deck }: Site, method: Method): void {
  const prices = method === 'replica' ? replica && replicaPrices(replica) : deck && deckPrices(deck, method);
  for (const [id, text] of Object.entries(prices ?? {})) find(`#${id}`).textContent = text;
}
