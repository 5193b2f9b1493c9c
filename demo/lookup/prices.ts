// Says what each security mode would cost in a tab, before either is used.
import type { ServedDeck, ServedReplica, Site } from '../../src-ts/cli/demo/contract.js';
import { find } from '../common/dom.js';
import { bytes } from '../common/format.js';
import type { Method } from './lookup.worker.js';
import { isRetrieval } from './retrievals.js';

/** By the id of the element that shows each. */
type Prices = Record<`${'price' | 'terms'}-${'computational' | 'unconditional'}` | 'price-servers', string>;

/** An unlock, with its framing. */
const UNLOCK_BYTES = 131;
/** What a lookup from two servers sends besides its shares: the unlock, two passes, and the framing. */
const REQUEST_BYTES = UNLOCK_BYTES + 268;

const oneServerPrices = ({ oneServerBytes = 0 }: ServedReplica): Prices => ({
  'price-computational': bytes(UNLOCK_BYTES + oneServerBytes),
  'terms-computational': 'Your choice is encrypted under a fresh key, so hiding it rests on lattices (ring-LWE).',
  'price-unconditional': '',
  'terms-unconditional': 'One server cannot give this, short of sending you the whole table.',
  'price-servers': 'There is nothing to download first, and no second server.',
});

const copyPrices = (): Prices => ({
  'price-computational': bytes(UNLOCK_BYTES),
  'terms-computational': 'Only your blinded query leaves the page.',
  'price-unconditional': bytes(UNLOCK_BYTES),
  'terms-unconditional': 'The same, since your browser finds the record’s place in its own copy.',
  'price-servers': 'The copy is downloaded first, and lasts until you leave this page.',
});

const twoServerPrices = (replica: ServedReplica): Prices => ({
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

const REPLICA_PRICES = { 'one-server': oneServerPrices, 'two-server': twoServerPrices, 'local-copy': copyPrices };

export function showPrices({ replica, deck }: Site, method: Method): void {
  const prices = isRetrieval(method) ? replica && REPLICA_PRICES[method](replica) : deck && deckPrices(deck, method);
  for (const [id, text] of Object.entries(prices ?? {})) find(`#${id}`).textContent = text;
  find<HTMLInputElement>('[value=unconditional]').disabled = method === 'one-server';
  if (method === 'one-server') find<HTMLInputElement>('[value=computational]').checked = true;
}
