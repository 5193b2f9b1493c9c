import { checkBytes, checkInteger, checkOneOf } from '../../util/arguments.js';
import { concat, littleEndian, viewOf } from '../../util/bytes.js';
import { checkOptions } from '../../util/options.js';
import { randomBytes } from '../../util/random.js';
import { PARAMS } from '../params.js';
import { sections } from '../sections.js';
import { Suite, type SuiteOptions } from '../suite.js';
import { fourRound } from './four-round.js';
import type { Protocol } from './protocol.js';
import { twoRound } from './two-round.js';

/** `two-round` is Dinur et al.'s, and is better in every way. `four-round` is Boneh et al.'s original. */
export type SharedProtocol = 'two-round' | 'four-round';

export interface DealOptions extends SuiteOptions {
  /** `two-round` by default. */
  protocol?: SharedProtocol;
}

/** A protocol's position here is its number in a deal. */
const NAMES: readonly SharedProtocol[] = ['two-round', 'four-round'];
const PROTOCOLS: readonly Protocol[] = [twoRound, fourRound];

const MAX_COUNT = 65_536;
const VERSION = 1;
const TAG_BYTES = 32;
/** The version, the parameter set, the protocol and the party in a byte each, the count in four, and the tag. */
const HEADER_BYTES = 8 + TAG_BYTES;

/**
 * Experimental and semi-honest. The dealer of the two-party protocols: it returns what party 1 and party 2 each need
 * for one batch of `count` evaluations, at most 65,536. Send each its own bytes in private, and keep no copy: a party
 * that also has the other's learns the key and the inputs.
 */
export async function dealShares(count: number, options: DealOptions = {}): Promise<[Uint8Array, Uint8Array]> {
  const { protocol: name = 'two-round' } = options;
  checkOptions('dealShares', options, 'protocol params backend');
  checkInteger('count', count, 0, MAX_COUNT);
  checkOneOf('protocol', name, NAMES);
  const suite = await Suite.load(options);
  const protocol = PROTOCOLS[NAMES.indexOf(name)];
  const tag = randomBytes(TAG_BYTES);
  const [first, second] = [1, 2].map((party) => {
    const dealt = new Uint8Array(HEADER_BYTES + count * protocol.dealtBytes(suite, party === 1));
    const kind = Uint8Array.of(VERSION, PARAMS.indexOf(suite.params), NAMES.indexOf(name), party);
    dealt.set(concat([kind, littleEndian(count, 4), tag]));
    return dealt;
  });
  protocol.deal(suite, count, first.subarray(HEADER_BYTES), second.subarray(HEADER_BYTES));
  return [first, second];
}

export interface Deal {
  name: SharedProtocol;
  protocol: Protocol;
  first: boolean;
  count: number;
  /** The same in both parties' parts of one deal, and in no other. */
  tag: Uint8Array;
  body: Uint8Array;
}

/** Checks a party's deal, and returns views of its parts. */
export function readDeal(suite: Suite, dealt: Uint8Array): Deal {
  checkBytes('dealt', dealt);
  const [header, body] = sections(dealt, HEADER_BYTES);
  const [version, params, number, party] = header;
  const [protocol, first] = [PROTOCOLS[number], party === 1];
  if (header.length < HEADER_BYTES || version !== VERSION || !protocol || !(first || party === 2)) {
    throw new RangeError('dealt must come from dealShares, and serves one batch only');
  }
  if (PARAMS[params] !== suite.params) throw new RangeError(`dealt is not for ${suite.params}`);
  const count = viewOf(header).getUint32(4, true);
  checkBytes('dealt', dealt, HEADER_BYTES + count * protocol.dealtBytes(suite, first));
  if (!protocol.isWellFormed(suite, count, body)) throw new RangeError('dealt holds malformed trits');
  return { name: NAMES[number], protocol, first, count, tag: header.subarray(-TAG_BYTES), body };
}
