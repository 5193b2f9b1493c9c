// The messages on a receiver's two links. docs/spec/decks.md describes them.
import type { Call } from '../rpc/call.js';
import { codecOf, FLAG, type MessageOf } from '../rpc/codec.js';
import { LINK_MESSAGES, type OfType } from '../rpc/messages.js';

export const PASS_BYTES = 76;

/** The most decks that one link to the sender has under way. A receiver queues the rest. */
export const DECKS_PER_LINK = 4;

export const LOOKUP_MESSAGES = {
  ...LINK_MESSAGES,
  ready: [2, {}],
  table: [
    3,
    {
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
  ],
  ticket: [4, { ticket: 32, rows: 'u32', rowBytes: 'u32', allowance: 'u32', session: FLAG, draws: 'u32' }],
  held: [5, {}],
  request: [
    6,
    {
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
  ],
  dealing: [7, { padSeed: 32 }],
  dealt: [9, {}],
  withdraw: [19, { ticket: 32 }],
  // For replicas: docs/spec/replicas.md.
  replica: [
    20,
    {
      allowance: 'u32',
      trialPass: PASS_BYTES,
      file: 32,
      signature: 64,
      sameMetadata: FLAG,
      manifestLength: 'u32',
      bytes: 'rest',
    },
  ],
  watch: [21, { trialPass: PASS_BYTES, name: 'text' }],
  serving: [22, { version: 32, sequence: 'u64' }],
  describe: [23, { version: 32 }],
  unlock: [24, { version: 32, publicKey: 32, route: 16, count: 'u32', token: 'text', bytes: 'rest' }],
  fetch: [
    25,
    {
      version: 32,
      pass: PASS_BYTES,
      unconditional: FLAG,
      count: 'u32',
      firstStripe: 'u32',
      stripes: 'u32',
      bytes: 'rest',
    },
  ],
  read: [26, { name: 'text', token: 'text' }],
  file: [27, { length: 'u32' }],
} as const;

export type Message<T extends keyof typeof LOOKUP_MESSAGES = keyof typeof LOOKUP_MESSAGES> = OfType<
  MessageOf<typeof LOOKUP_MESSAGES>,
  T
>;
export type LookupCall = Call<Message>;

export const { encode, decode } = codecOf(LOOKUP_MESSAGES);
