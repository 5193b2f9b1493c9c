// Turns a protocol's table of messages into their types, and into functions that encode and decode them.
import { concat, littleEndian, readU32, utf8 } from '../util/bytes.js';
import { OtError, type Party } from '../util/errors.js';

/** Proxies cap frames, so no message is longer, even once it is sealed. */
export const MAX_FRAME_BYTES = 65_536;
export const MAX_TEXT_BYTES = 8192;

export const FLAG = [false, true] as const;

/**
 * A number is that many bytes, a list is one byte that picks from it, and `rest` runs to the end of the frame. A
 * `u64?` comes last, and may be left out. An object is a protocol's number in four bytes: another one is refused before
 * the fields after it, which may differ, are read.
 */
type Field = number | 'u32' | 'u64' | 'u64?' | 'text' | 'rest' | readonly unknown[] | { is: number };

/** Each message has a number, which is its first byte, and its fields in order. */
export type Schemas = Record<string, readonly [number, Record<string, Field>]>;

type Value<F> = F extends 'u32' | 'u64' | { is: number }
  ? number
  : F extends 'u64?'
    ? number | undefined
    : F extends 'text'
      ? string
      : F extends readonly (infer Choice)[]
        ? Choice
        : Uint8Array;

export type MessageOf<S extends Schemas> = {
  [T in keyof S & string]: { type: T } & { -readonly [F in keyof S[T][1]]: Value<S[T][1][F]> };
}[keyof S & string];

export interface AnyMessage {
  type: string;
}

export interface Codec<M> {
  /** The frame has a buffer of its own: a channel that posts it to a worker passes on the whole buffer. */
  encode(call: number, message: M): Uint8Array;
  /** Only a `rest` field shares memory with the frame. Throws `BAD_MESSAGE` or `VERSION`. */
  decode(frame: Uint8Array, from: Party): { call: number; message: M };
}

/** The refusal of a peer that speaks another protocol. It names the side that is behind. */
export function protocolMismatch(us: string, ours: number, them: string, theirs: number): OtError {
  const behind = ours < theirs ? us : them;
  return new OtError('VERSION', `${us} speaks protocol ${ours} and ${them} ${theirs}: upgrade helix-ot at ${behind}`);
}

function encodeField(field: Field, value: unknown): Uint8Array {
  if (field === 'u64?') return value === undefined ? new Uint8Array() : encodeField('u64', value);
  if (field === 'rest' || typeof field === 'number') return value as Uint8Array;
  if (Array.isArray(field)) return Uint8Array.of(field.indexOf(value));
  if (field !== 'text') return littleEndian(value as number, field === 'u64' ? 8 : 4);
  const text = utf8(value as string);
  return concat([littleEndian(text.length, 4), text]);
}

/** @param numbered Whether a call's number follows the first byte. An `error` has one in every protocol. */
export function codecOf<S extends Schemas>(schemas: S, numbered = true): Codec<MessageOf<S>> {
  const layouts = Object.entries(schemas).map(([type, [number, fields]]) => ({
    type,
    number,
    fields: Object.entries(fields),
    hasCall: numbered || type === 'error',
  }));
  type Layout = (typeof layouts)[number];

  return {
    encode(call, message) {
      const { number, fields, hasCall } = layouts.find(({ type }) => type === message.type) as Layout;
      const parts = fields.map(([name, field]) => encodeField(field, (message as Record<string, unknown>)[name]));
      parts.unshift(littleEndian(number + 256 * call, hasCall ? 5 : 1));
      return concat(parts);
    },

    decode(frame, from) {
      const require = (condition: unknown): void => {
        if (!condition) throw new OtError('BAD_MESSAGE', `the ${from} sent a malformed message`, from);
      };
      let at = 1;
      const skip = (length: number): number => {
        require(length <= frame.length - at);
        at += length;
        return at - length;
      };
      const u32 = (): number => readU32(frame, skip(4));
      const view = (length: number): Uint8Array =>
        new Uint8Array(frame.buffer, frame.byteOffset + skip(length), length);
      const decodeField = (field: Field): unknown => {
        if (field === 'rest') return view(frame.length - at);
        if (field === 'u32') return u32();
        if (field === 'u64' || field === 'u64?') return u32() + u32() * 2 ** 32;
        if (typeof field === 'number') return view(field).slice();
        if (field === 'text') {
          const text = view(u32());
          return text.length > MAX_TEXT_BYTES ? undefined : new TextDecoder().decode(text);
        }
        if (!('is' in field)) return field[frame[skip(1)]];
        const version = u32();
        if (version === field.is) return version;
        throw protocolMismatch('the server', field.is, 'the client', version);
      };

      const layout = layouts.find(({ number }) => number === frame[0]) as Layout;
      require(layout && frame.length <= MAX_FRAME_BYTES);
      const call = layout.hasCall ? u32() : 0;
      const message: Record<string, unknown> = { type: layout.type };
      for (const [name, field] of layout.fields) {
        if (field === 'u64?' && at === frame.length) break;
        message[name] = decodeField(field);
        require(message[name] !== undefined);
      }
      require(at === frame.length);
      return { call, message: message as MessageOf<S> };
    },
  };
}
