// The messages on a receiver's two links. docs/protocol.md describes them; a change here is a new protocol version.
import { concat, littleEndian, readU32, utf8 } from '../util/bytes.js';
import { OtError, type Party } from '../util/errors.js';

export const PROTOCOL_VERSION = 1;

/** Proxies cap frames, so no message is longer, even once it is sealed. */
export const MAX_FRAME_BYTES = 65_536;
export const MAX_DATA_BYTES = 65_408;
export const MAX_TEXT_BYTES = 8192;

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
] as const;
const SERVERS = ['sender', 'helper'] as const;
const FLAG = [false, true] as const;

export type ServerRole = (typeof SERVERS)[number];

/** A number is that many bytes, and a list is one byte that picks from it. */
type FieldType = number | 'u32' | 'text' | 'rest' | readonly unknown[];

/** A message is its place in this list in one byte, its call in four, then its fields. New ones go at the end. */
const MESSAGES = {
  hello: { version: 'u32', to: SERVERS, heartbeatMs: 'u32' },
  error: { code: CODES, party: SERVERS, text: 'text' },
  ready: {},
  table: {
    version: 16,
    form: ['rows', 'records', 'keyed'],
    ignoreCase: FLAG,
    salt: 16,
    count: 'u32',
    rows: 'u32',
    rowBytes: 'u32',
    allowance: 'u32',
    name: 'text',
  },
  ticket: { ticket: 32, rows: 'u32', rowBytes: 'u32', allowance: 'u32', session: FLAG, draws: 'u32' },
  held: {},
  request: {
    id: 32,
    route: 16,
    layout: 16,
    kind: ['helix', 'priority', 'session'],
    unconditional: FLAG,
    allowance: 'u32',
    padSeed: 32,
    tagKey: 16,
    shift: 'u32',
    orderKey: 32,
    token: 'text',
  },
  dealing: { padSeed: 32 },
  progress: { rows: 'u32' },
  dealt: {},
  data: { bytes: 'rest' },
  credit: {},
  release: {},
  key: { publicKey: 1216, fresh: 32 },
  encapsulation: { ciphertext: 1120, header: 24 },
  sealed: { header: 24 },
} as const satisfies Record<string, Record<string, FieldType>>;

type Value<F> = F extends 'u32' ? number : F extends 'text' ? string : F extends readonly (infer E)[] ? E : Uint8Array;
type Schemas = typeof MESSAGES;

export type MessageType = keyof Schemas;
export type Message<T extends MessageType = MessageType> = {
  [K in T]: { type: K } & { -readonly [F in keyof Schemas[K]]: Value<Schemas[K][F]> };
}[T];

const TYPES = Object.keys(MESSAGES) as MessageType[];
const FIELDS = Object.values(MESSAGES).map((schema) => Object.entries<FieldType>(schema));

const HEADER_BYTES = 5;
const SLAB_BYTES = 8192;
let slab = new ArrayBuffer(0);
let slabUsed = 0;

/** Small frames are cut from a slab, and never used again: a buffer of its own costs more than the rest of a send. */
function newFrame(type: MessageType, call: number, body: Uint8Array): Uint8Array {
  const length = HEADER_BYTES + body.length;
  if (slabUsed + length > slab.byteLength) [slab, slabUsed] = [new ArrayBuffer(Math.max(length, SLAB_BYTES)), 0];
  const frame = new Uint8Array(slab, slabUsed, length);
  slabUsed += length;
  frame[0] = TYPES.indexOf(type);
  for (let i = 0; i < 4; i++) frame[1 + i] = call >>> (8 * i);
  frame.set(body, HEADER_BYTES);
  return frame;
}

export function encode(call: number, message: Message): Uint8Array {
  if (message.type === 'data') return newFrame('data', call, message.bytes);
  const parts = FIELDS[TYPES.indexOf(message.type)].flatMap(([name, field]) => {
    const value = (message as Record<string, unknown>)[name];
    if (field === 'u32') return littleEndian(value as number, 4);
    if (field !== 'text')
      return typeof field === 'object' ? Uint8Array.of(field.indexOf(value)) : (value as Uint8Array);
    const text = utf8(value as string);
    return [littleEndian(text.length, 4), text];
  });
  return newFrame(message.type, call, concat(parts));
}

/** Only `data` shares memory with its frame. Throws `BAD_MESSAGE`, or `VERSION` for another version's `hello`. */
export function decode(frame: Uint8Array, from: Party): { call: number; message: Message } {
  const malformed = (): OtError => new OtError('BAD_MESSAGE', `the ${from} sent a malformed message`, from);
  let at = 0;
  const skip = (length: number): number => {
    if (length > frame.length - at) throw malformed();
    at += length;
    return at - length;
  };
  const u32 = (): number => readU32(frame, skip(4));
  const bytes = (length: number): Uint8Array => new Uint8Array(frame.subarray(skip(length), at));

  const type = frame[skip(1)];
  if (type >= TYPES.length || frame.length > MAX_FRAME_BYTES) throw malformed();
  const call = u32();
  if (TYPES[type] === 'data') {
    return {
      call,
      message: { type: 'data', bytes: new Uint8Array(frame.buffer, frame.byteOffset + at, frame.length - at) },
    };
  }
  const message: Record<string, unknown> = { type: TYPES[type] };
  for (const [name, field] of FIELDS[type]) {
    if (field === 'u32') message[name] = u32();
    else if (typeof field === 'number') message[name] = bytes(field);
    else if (typeof field === 'object') message[name] = field[frame[skip(1)]];
    else {
      const text = bytes(u32());
      if (text.length <= MAX_TEXT_BYTES) message[name] = new TextDecoder().decode(text);
    }
    if (message[name] === undefined) throw malformed();
    // Only this first field of a hello is the same in every version.
    if (message.type === 'hello' && message.version !== PROTOCOL_VERSION) {
      throw new OtError('VERSION', `this server speaks protocol version ${PROTOCOL_VERSION}, not ${message.version}`);
    }
  }
  if (at !== frame.length) throw malformed();
  return { call, message: message as Message };
}

/** Narrows a message to one of the types due. An `error` message throws the error that it carries. */
export function expectType<T extends MessageType>(message: Message, from: Party, ...due: T[]): Message<T> {
  if (due.includes(message.type as T)) return message as unknown as Message<T>;
  if (message.type === 'error') throw errorOf(message, from);
  throw new OtError('BAD_MESSAGE', `the ${from} sent "${message.type}" where "${due[0]}" was due`, from);
}

/** Only servers send errors. A client's words must not reach a server's log or metrics. */
export const errorOf = ({ code, party, text }: Message<'error'>, from: Party): OtError =>
  from === 'peer'
    ? new OtError('BAD_MESSAGE', 'the peer sent an error, which only servers do', from)
    : new OtError(code, `the ${from} says: ${text}`, party);

/** What a server tells a receiver about a failure. The text of an unforeseen one stays in the server. */
export function errorMessage(error: unknown, role: ServerRole): Message<'error'> {
  const known = error instanceof OtError ? error : new OtError('CLOSED', 'an internal error ended this call');
  return {
    type: 'error',
    code: CODES.find((code) => code === known.code) ?? 'BAD_MESSAGE',
    party: SERVERS.find((party) => party === known.party) ?? role,
    text: known.message.slice(0, 500),
  };
}
