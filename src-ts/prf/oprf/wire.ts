// The messages of the oblivious PRF. docs/spec/prf.md lays them out; a change here is a new version.
import type { Channel } from '../../channel/channel.js';
import type { Call } from '../../rpc/call.js';
import { codecOf, FLAG, type MessageOf } from '../../rpc/codec.js';
import { type Dial, Link, openChannel, silenceOf } from '../../rpc/link.js';
import { errorMessage, LINK_MESSAGES, type OfType, type ServerRole } from '../../rpc/messages.js';
import { OtError, type Party } from '../../util/errors.js';
import type { Scope } from '../../util/scope.js';
import { ID_BYTES, PARAMS } from '../params.js';
import { sections } from '../sections.js';

export const VERSION = 1;
export const TICKET_BYTES = 32;
export const SEED_BYTES = 32;
export const ROUTE_BYTES = 16;
export const CHALLENGE_BYTES = 32;

/** The most tuples in one request. They keep every message within a 64 KiB frame, and a sender's pauses short. */
export const MAX_TUPLES = { helper: 512, transfer: 8 };

/** An honest client waits after a few messages. A server may send a few of OT extension, 8 tuples and a refusal. */
const MAX_UNREAD = { byServer: 8, byClient: 32 };

const MESSAGES = {
  error: LINK_MESSAGES.error,
  hello: [64, { version: { is: VERSION } }],
  welcome: [65, { params: PARAMS, helperMode: ['none', 'masked-key', 'known-key'], helperless: FLAG, id: ID_BYTES }],
  request: [66, { source: ['helper', 'transfer'], count: 'u32', token: 'rest' }],
  order: [67, { version: { is: VERSION }, params: PARAMS, knownKey: FLAG, count: 'u32', mask: 'rest' }],
  dealt: [68, { ticket: TICKET_BYTES, seed: SEED_BYTES, bytes: 'rest' }],
  granted: [69, { bytes: 'rest' }],
  claim: [70, { version: { is: VERSION }, ticket: TICKET_BYTES }],
  seed: [71, { seed: SEED_BYTES }],
  transfer: [72, { bytes: 'rest' }],
  query: [73, { first: 'u32', count: 'u32', bytes: 'rest' }],
  answer: [74, { bytes: 'rest' }],
  challenge: [75, { challenge: CHALLENGE_BYTES }],
  proof: [76, { proof: 32 }],
} as const;

export type Message<T extends keyof typeof MESSAGES = keyof typeof MESSAGES> = OfType<MessageOf<typeof MESSAGES>, T>;
export type OprfCall = Call<Message>;

/** Opens a private channel to the helper. Helpers behind a balancer are told apart by a hash of `route`. */
export type DialHelper = (route: string) => Channel | Promise<Channel>;

const codec = codecOf(MESSAGES, false);

/**
 * Puts a link on a channel, with the one call that the OPRF makes on it. Both last until the scope ends.
 * @param role If this end is a server, which says why it closes unless all went well.
 */
export function converse(
  channel: Channel,
  scope: Scope,
  { party, timeoutMs, role }: { party: Party; timeoutMs: number; role?: ServerRole },
): { link: Link<Message>; call: OprfCall } {
  const farewell = (reason: unknown) => (role && reason ? errorMessage(reason, role) : undefined);
  const link = new Link(channel, { codec, party, timeoutMs, scope, farewell });
  const call = link.open();
  call.maxUnread = role ? MAX_UNREAD.byServer : MAX_UNREAD.byClient;
  return { link, call };
}

/** Opens a link to the helper for one exchange. */
export async function callHelper(scope: Scope, dial: Dial, timeoutMs: number): Promise<OprfCall> {
  const channel = await scope.raceFor(openChannel(scope, dial), timeoutMs, () => silenceOf('helper', timeoutMs));
  return converse(channel, scope, { party: 'helper', timeoutMs }).call;
}

/** Requires something of a message from the other end of the call. */
export function check({ link: { party } }: OprfCall, message: Message, condition: boolean, fault: string): void {
  if (!condition) throw new OtError('BAD_MESSAGE', `the ${party}'s "${message.type}" ${fault}`, party);
}

export function checkCount(call: OprfCall, message: Message & { count: number }, most: number): number {
  check(call, message, message.count >= 1 && message.count <= most, `must count from 1 to ${most} tuples`);
  return message.count;
}

/** Cuts the bytes that end a message into parts of these lengths, which must be all of them. */
export function partsOf(call: OprfCall, message: Message & { bytes: Uint8Array }, ...lengths: number[]): Uint8Array[] {
  const total = lengths.reduce((sum, length) => sum + length, 0);
  check(call, message, total === message.bytes.length, 'has the wrong length');
  return sections(message.bytes, ...lengths);
}
