// Damages each link at each message. Every call must give the right record or a typed error, and in time.
import { OtError } from 'helix-ot';
import { generateKey, Table } from 'helix-ot/server';
import { describe, expect, test } from 'vitest';
import { hex } from '../support/bytes.js';
import { deckProxy, socketProxy } from '../support/proxies.js';
import { failure, metric, rowTable, servers } from '../support/servers.js';

const flip = (bytes, at) => bytes.map((byte, i) => (i === at ? byte ^ 0x10 : byte));

/** Each returns the frames that go on in place of one. */
const FAULTS = {
  kill: (_frame, { cut }) => cut() ?? [],
  stall: () => new Promise(() => {}),
  truncate: (frame) => [frame.subarray(0, -1)],
  lengthen: (frame) => [Uint8Array.of(...frame, 0)],
  'corrupt the type': (frame) => [flip(frame, 0)],
  'corrupt the middle': (frame) => [flip(frame, frame.length >> 1)],
  'corrupt the end': (frame) => [flip(frame, frame.length - 1)],
  repeat: (frame) => [frame, frame],
};

const { table, row } = await rowTable(40);
const keyed = await Table.fromEntries([['key', row(7)]]);
const { key, fingerprint } = await generateKey();

const many = async (receiver) => (await receiver.getMany([7, 8, 7]))[2];
const PROTOCOLS = {
  Helix: { fetch: (receiver) => receiver.get(7) },
  Priority: { fetch: many },
  'unconditional Helix': { fetch: (receiver) => receiver.get(7), options: { security: 'unconditional' } },
  'unconditional Priority': { fetch: many, options: { security: 'unconditional' } },
  'a session': { fetch: async (receiver) => (await receiver.session()).get(7) },
  'a key': { fetch: (receiver) => receiver.lookup('key'), served: keyed },
  'sealed links': { fetch: many, options: { senderKey: fingerprint, helperKey: fingerprint } },
};

const IMPATIENT = { key, timeoutMs: 1000 };
const SENDER = { ...IMPATIENT, maxDecksPerIdentity: 64 };

async function expectRecovery({ sender, helper }) {
  await expect.poll(() => metric(helper, 'reserved_bytes'), { timeout: 20_000 }).toBe(0);
  await expect.poll(() => metric(sender, 'live_decks'), { timeout: 20_000 }).toBe(0);
  for (const server of [sender, helper])
    await expect.poll(() => metric(server, 'connections'), { timeout: 20_000 }).toBe(0);
}

describe.each(Object.keys(PROTOCOLS))('%s', (protocol) => {
  const { fetch, options, served = table } = PROTOCOLS[protocol];

  test('survives every fault at every message of the receiver’s links', async () => {
    const running = await servers(served, { sender: SENDER, helper: { ...IMPATIENT, ticketMs: 1500 } });
    async function attempt(party, onFrame, timeoutMs) {
      const proxy = await socketProxy(running[party].url, onFrame);
      let receiver;
      try {
        receiver = await running.open({ ...options, [party]: proxy.url, timeoutMs });
        return { proxy, outcome: hex((await fetch(receiver)) ?? []) };
      } catch (error) {
        expect(error).toBeInstanceOf(OtError);
        return { proxy, outcome: error.code };
      } finally {
        await receiver?.close();
        proxy.close();
      }
    }

    const attempts = [];
    for (const party of ['sender', 'helper']) {
      const clean = await attempt(party, undefined, 30_000);
      expect(clean.outcome).toBe(hex(row(7)));
      for (const target of clean.proxy.frames.keys()) {
        for (const fault of Object.values(FAULTS)) {
          let seen = 0;
          attempts.push(() =>
            attempt(party, (frame, context) => (seen++ === target ? fault(frame, context) : undefined), 800),
          );
        }
      }
    }
    const outcomes = new Set();
    const queue = attempts.values();
    const work = async () => {
      for (const run of queue) outcomes.add((await run()).outcome);
    };
    await Promise.all(Array.from({ length: 32 }, work));
    expect([...outcomes]).toEqual(expect.arrayContaining(['CLOSED', 'TIMEOUT']));
    expect([...outcomes].filter((outcome) => !/^[A-Z_]+$/.test(outcome) && outcome !== hex(row(7)))).toEqual([]);
    await expectRecovery(running);
    expect((await attempt('sender', undefined, 30_000)).outcome).toBe(hex(row(7)));
  });

  test('names every fault in the deck', async () => {
    const faults = [
      ['CLOSED', (_deck, request) => request.write('x', () => request.destroy())],
      ['CLOSED', (deck, request) => request.write(deck.subarray(0, -1), () => request.destroy())],
      ['TIMEOUT', () => {}],
      [
        'BAD_MESSAGE|CLOSED',
        (deck, request) => request.setHeader('content-length', deck.length - 1).end(deck.subarray(1)),
      ],
      ['INTEGRITY', (deck, request) => request.end(deck.map((byte) => byte ^ 1))],
      ['INTEGRITY', (deck, request) => request.end(deck.reverse())],
    ];
    await Promise.all(
      faults.map(async ([code, onDeck]) => {
        const between = (url) => deckProxy(url, onDeck);
        const running = await servers(served, { sender: SENDER, helper: IMPATIENT, between });
        const receiver = await running.open(options);
        expect(await failure(fetch(receiver))).toMatchObject({ name: 'OtError', code: expect.stringMatching(code) });
        await receiver.close();
        await expectRecovery(running);
      }),
    );
  });
});
