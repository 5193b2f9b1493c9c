// The wire, against docs/spec/decks.md: its test vectors are the pinned transcripts, and a model checks the decks.

import { createHash, createHmac } from 'node:crypto';
import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { OtError } from 'helix-ot';
import { Table } from 'helix-ot/server';
import { describe, expect, test, vi } from 'vitest';
import { signOffer, verifyOffer } from '../../src-ts/deck/serve/offer-header.js';
import { decode, encode } from '../../src-ts/lookup/wire.js';
import { Secret } from '../../src-ts/server/secret.js';
import * as model from '../kernels/deck-model.js';
import { BACKENDS } from '../support/backends.js';
import { hex } from '../support/bytes.js';
import { reseed } from '../support/fixed-random.js';
import { deckProxy, messageProxy } from '../support/proxies.js';
import { rawSocket, xof } from '../support/raw-client.js';
import { metric, rowTable, SECRET, servers } from '../support/servers.js';

vi.mock('../../src-ts/util/random.js', () => import('../support/fixed-random.js'));

const manual = readFileSync(new URL('../../docs/spec/decks.md', import.meta.url), 'utf8');
const documented = (text) => expect(manual.replace(/\n {17}/g, '')).toContain(text);

/** Every frame and deck of one lookup on a table of three rows, link by link. */
async function transcript({ security, fetch }, backend) {
  reseed('transcript');
  const table = await Table.fromRows(new TextEncoder().encode('zeroone!two!'), 4);
  const { proxy, open } = await servers(table, { sender: { backend }, helper: { backend }, between: deckProxy });
  const lines = { sender: [], helper: [] };
  const onMessage = (party, direction, frame) => {
    const arrow = `R ${direction === 'sent' ? '>' : '<'} ${party[0].toUpperCase().replace('H', 'T')}`;
    const { type } = decode(frame, party).message;
    if (type !== 'progress') lines[party].push(`${`${arrow} ${type}`.padEnd(16)} ${hex(frame)}`);
  };
  await fetch(await open({ security, backend, onMessage }));
  await expect.poll(() => lines.sender.at(-1)).toContain('dealt');
  return [...lines.helper, ...lines.sender, `${'S > T deck'.padEnd(16)} ${hex(proxy.exchanges[1].body)}`].join('\n');
}

const LOOKUPS = {
  'Helix, computational': { fetch: (receiver) => receiver.get(1) },
  'Helix, unconditional': { fetch: (receiver) => receiver.get(1), security: 'unconditional' },
  'Priority, computational': { fetch: (receiver) => receiver.getMany([2, 2]) },
  'Priority, unconditional': { fetch: (receiver) => receiver.getMany([2, 2]), security: 'unconditional' },
  Session: { fetch: async (receiver) => (await receiver.session()).get(0) },
};

describe.each(BACKENDS)('from fixed randomness on %s', (backend) => {
  test('a Helix lookup is the documented transcript', async () => {
    documented(await transcript(LOOKUPS['Helix, computational'], backend));
  });

  test.each(Object.keys(LOOKUPS))('%s has the documented digest', async (name) => {
    const digest = createHash('sha256').update(await transcript(LOOKUPS[name], backend));
    documented(`| ${name} | \`${digest.digest('hex').slice(0, 32)}\` |`);
  });
});

test('an offer is the documented header', () => {
  const offer = { id: Buffer.alloc(32, 1), route: Buffer.alloc(16, 2), rows: 3, rowBytes: 4, allowance: 1 };
  const header = signOffer(new Secret(SECRET), { ...offer, lifetimeMs: 60_000, session: false }, 1_800_000_000_000);
  documented(`Helix-Deck:      ${header}`);
  const bytes = Buffer.from(header, 'base64url');
  expect(bytes.subarray(77)).toEqual(
    createHmac('sha256', SECRET).update('lookup1/offer').update(bytes.subarray(0, 77)).digest(),
  );
});

const wordsOf = (bytes) => new Uint32Array(Uint8Array.from(bytes).buffer);

test.each([
  ['helix', 'computational', 24],
  ['helix', 'unconditional', 24],
  ['priority', 'computational', 20_000],
  ['priority', 'computational', 2 ** 20 + 1],
  ['priority', 'unconditional', 24],
])('a %s deck in %s mode, of %i rows, is the model’s', async (kind, security, rows) => {
  const { table, row } = await rowTable(rows, 5);
  const { sender, helper, proxy, open } = await servers(table, { between: deckProxy });
  const [toSender, toHelper] = [await messageProxy(sender.url), await messageProxy(helper.url)];
  const receiver = await open({ sender: toSender.url, helper: toHelper.url, security });
  await (kind === 'helix' ? receiver.get(11) : receiver.getMany([11]));

  const [, ticket, positions] = toHelper.sent();
  const [, request, upload] = toSender.sent();
  expect(hex(request.id)).toBe(hex(xof(32, 'lookup1/id', ticket.ticket)));
  const padKey = xof(32, 'lookup1/pad', request.id, request.padSeed, toSender.received()[1].padSeed);
  const uploadedPads = upload?.bytes.subarray(-21 * rows);
  let order = (position) => model.helixOrder(rows, request.shift, position);
  if (kind === 'priority' && rows > 2 ** 20) {
    order = model.feistelOrder(rows, request.orderKey);
  } else if (kind === 'priority') {
    const list = upload
      ? wordsOf(upload.bytes.subarray(0, 4 * rows))
      : model.shuffle(rows, wordsOf(model.stream(request.orderKey, 0, 8 * rows)));
    order = (position) => list[position];
  }

  const [drawn] = wordsOf(positions.bytes);
  expect(order(drawn)).toBe(11);
  for (const position of [0, 1, drawn, rows >> 1, rows - 1]) {
    const entry = model.entry({ padKey, tagKey: request.tagKey }, row(order(position)), order(position), position);
    const masked = entry.map((byte, i) => byte ^ (uploadedPads?.[21 * position + i] ?? 0));
    expect(hex(proxy.exchanges[1].body.subarray(21 * position, 21 * position + 21))).toBe(hex(masked));
  }
});

describe('seeded fuzzing', () => {
  const frames = [...manual.replace(/\n {17}/g, '').matchAll(/^R [<>] [ST] \w+ +([\da-f]+)$/gm)].map(([, text]) =>
    Buffer.from(text, 'hex'),
  );
  const mutated = fc
    .tuple(fc.nat(), fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 3 }), fc.integer({ min: -2, max: 2 }))
    .map(([pick, edits, growth]) => {
      const original = frames[pick % frames.length];
      const frame = Buffer.concat([original], original.length + (Math.abs(growth) === 2 ? growth : 0));
      for (const [at, byte] of edits) frame[at % frame.length] = byte;
      return frame;
    });
  const anyFrame = fc.oneof(fc.uint8Array({ maxLength: 200 }), mutated, mutated);

  test('a frame decodes to a message that survives encoding, or gives a typed error', () => {
    let decoded = 0;
    const property = fc.property(anyFrame, (frame) => {
      let result;
      try {
        result = decode(frame, 'sender');
      } catch (error) {
        expect(['BAD_MESSAGE', 'VERSION']).toContain(error.code);
        return;
      }
      decoded++;
      expect(decode(encode(result.call, result.message), 'sender')).toEqual(result);
    });
    fc.assert(property, { seed: 7, numRuns: 5000 });
    expect(decoded).toBeGreaterThan(1000);
  });

  test('no header passes without the secret', () => {
    const property = fc.property(fc.oneof(fc.string(), fc.base64String({ maxLength: 200, size: 'max' })), (header) => {
      expect(() => verifyOffer(new Secret(SECRET), header)).toThrow(OtError);
    });
    fc.assert(property, { seed: 7, numRuns: 1000 });
  });

  test('both servers carry on, with no internal error, through damaged conversations', async () => {
    const faults = [];
    const logger = { child: () => logger, info() {}, warn() {}, error: (fault) => faults.push(fault) };
    const { table, row } = await rowTable(3, 4);
    const running = await servers(table, { sender: { logger }, helper: { logger, ticketMs: 300 } });
    const conversations = fc.sample(fc.array(anyFrame, { minLength: 1, maxLength: 4 }), { seed: 7, numRuns: 150 });
    for (const conversation of conversations) {
      for (const to of ['sender', 'helper']) {
        const link = await rawSocket(running[to].url);
        link.send(0, { type: 'hello', version: 2, to, heartbeatMs: 0, path: new Uint8Array() });
        for (const frame of conversation) link.socket.send(frame);
        link.socket.close();
      }
    }
    await expect.poll(() => metric(running.helper, 'reserved_bytes'), { timeout: 5000 }).toBe(0);
    expect(faults).toEqual([]);
    expect(await (await running.open()).get(2)).toEqual(row(2));
  });
});
