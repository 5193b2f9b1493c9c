// The messages that a link needs whatever protocol runs on it. docs/spec/decks.md describes them.
import { OtError, type Party } from '../util/errors.js';
import { type AnyMessage, codecOf, FLAG, type MessageOf } from './codec.js';

/** Any change to the wire raises this. The start of `hello`, and an `error` with no wait, never change. */
export const PROTOCOL_VERSION = 2;

export const MAX_DATA_BYTES = 65_408;

const CODES = [
  'UNREACHABLE',
  'TIMEOUT',
  'CLOSED',
  'UNAUTHORIZED',
  'ALLOWANCE',
  'BUSY',
  'LIMIT',
  'NOT_FOUND',
  'VERSION',
  'BAD_MESSAGE',
  'UNSUPPORTED',
  'TABLE_CHANGED',
] as const;
const SERVERS = ['sender', 'helper'] as const;

export type ServerRole = (typeof SERVERS)[number];

export const LINK_MESSAGES = {
  hello: [0, { version: { is: PROTOCOL_VERSION }, to: SERVERS, heartbeatMs: 'u32', path: 'rest' }],
  error: [1, { code: CODES, party: SERVERS, text: 'text', retryAfterMs: 'u64?' }],
  progress: [8, { rows: 'u32' }],
  data: [10, { bytes: 'rest' }],
  credit: [11, {}],
  release: [12, {}],
  alive: [16, { working: FLAG }],
  quota: [18, { remaining: 'u64', renewsAt: 'u64' }],
} as const;

export type LinkMessage = MessageOf<typeof LINK_MESSAGES>;
export type OfType<M, T> = Extract<M, { type: T }>;
type ErrorMessage = OfType<LinkMessage, 'error'>;

/** An error that a server sent, as opposed to one that this end concluded from silence or a lost link. */
export class Refusal extends OtError {}

/** Only servers send errors. A client's words must not reach a server's log or metrics. */
export const errorOf = (message: ErrorMessage, from: Party): OtError =>
  from === 'peer'
    ? new OtError('BAD_MESSAGE', 'the peer sent an error, which only servers do', from)
    : new Refusal(message.code, `the ${from} says: ${message.text}`, message.party, {
        retryAfterMs: message.retryAfterMs,
      });

/** What a server tells a client about a failure. The text of an unforeseen one stays in the server. */
export function errorMessage(error: unknown, role: ServerRole): ErrorMessage {
  const known = error instanceof OtError ? error : new OtError('CLOSED', 'an internal error ended this call');
  return {
    type: 'error',
    code: CODES.find((code) => code === known.code) ?? 'BAD_MESSAGE',
    party: SERVERS.find((party) => party === known.party) ?? role,
    text: known.message.slice(0, 500),
    retryAfterMs: known.retryAfterMs && Math.ceil(known.retryAfterMs),
  };
}

/** Narrows a message to one of the types due. An error message throws the error that it carries. */
export function expectType<M extends AnyMessage, T extends M['type']>(
  message: M,
  from: Party,
  ...due: T[]
): OfType<M, T> {
  if (due.includes(message.type as T)) return message as OfType<M, T>;
  if (message.type === 'error') throw errorOf(message as AnyMessage as ErrorMessage, from);
  throw new OtError('BAD_MESSAGE', `the ${from} sent "${message.type}" where "${due[0]}" was due`, from);
}

/** An error as a frame of its own, for where there is no link: a refused socket, or the body of an HTTP refusal. */
export const errorFrame = (error: unknown, role: ServerRole): Uint8Array =>
  codecOf(LINK_MESSAGES).encode(0, errorMessage(error, role));
