import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import fc from 'fast-check';
import { baseSend, channelPair, OtError, startBaseReceive, startBaseSend } from 'helix-ot/ot';
import { describe, expect, onTestFinished, test } from 'vitest';
import { seeded } from '../../support/bytes.js';
import { PROTOCOLS, packed, picked, record } from './support.js';

const choices = [1, 0, 1];
const messages = [0, 1].map((choice) => seeded(choice)(3 * 16));
const coded = (code) => expect.objectContaining({ name: 'OtError', code });

const parties = async (options) => ({
  sender: await startBaseSend(3, { ...options, messages }),
  receiver: await startBaseReceive(packed(choices), 3, { ...options, chosen: true }),
});

/** Serves a party over HTTP, and returns a function that posts a message to it. */
async function serve(party) {
  const server = createServer(async (request, response) => response.end(party.step(await buffer(request))));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close());
  const url = `http://127.0.0.1:${server.address().port}`;
  return async (body) => new Uint8Array(await (await fetch(url, { method: 'POST', body })).arrayBuffer());
}

function expectDead(party) {
  expect(party.done).toBe(false);
  expect(() => party.step()).toThrow(coded('CLOSED'));
  expect(() => party.finish()).toThrow(coded('CLOSED'));
}

describe.each(PROTOCOLS)('%s with no channel', (protocol) => {
  test.each(['sender', 'receiver'])('runs over HTTP with the %s as the client', async (role) => {
    const { sender, receiver } = await parties({ protocol });
    const [client, server] = role === 'sender' ? [sender, receiver] : [receiver, sender];
    const post = await serve(server);
    let requests = 0;
    for (let message = client.step(); message.length > 0; requests++) message = client.step(await post(message));
    expect(requests).toBe(role === 'receiver' && protocol.startsWith('masny') ? 1 : 2);
    expect(receiver.finish()).toEqual(picked(messages, choices));
    expect(sender.finish().all).toEqual(messages);
    expectDead(sender);
    expectDead(receiver);
  });

  test.each(['sender', 'receiver'])('takes the documented requests for random messages from a %s', async (role) => {
    const pair = [await startBaseSend(3, { protocol }), await startBaseReceive(packed(choices), 3, { protocol })];
    const [client, server] = role === 'sender' ? pair : pair.toReversed();
    let requests = 0;
    for (let message = client.step(); message.length > 0; requests++) message = client.step(server.step(message));
    const inOne = ['masny-rindal', role === 'sender' ? 'chou-orlandi' : 'masny-rindal-mlkem'];
    expect(requests).toBe(inOne.includes(protocol) ? 1 : 2);
    expect(pair[1].finish()).toEqual(picked(pair[0].finish().all, choices));
  });

  test('keeps no array that it took or returned', async () => {
    const { sender, receiver } = await parties({ protocol });
    let message = sender.step();
    for (const party of [receiver, sender, receiver]) {
      const taken = message;
      message = party.step(taken);
      taken.fill(0xff);
    }
    expect(receiver.finish()).toEqual(picked(messages, choices));
  });

  test('talks to a peer that uses a channel', async () => {
    const [a, b] = channelPair();
    const sending = baseSend(a, 3, { protocol });
    const receiver = await startBaseReceive(packed(choices), 3, { protocol });
    b.send(receiver.step());
    while (!receiver.done) {
      const reply = receiver.step(await b.receive());
      if (reply.length > 0) b.send(reply);
    }
    expect(receiver.finish()).toEqual(picked((await sending).all, choices));
  });

  test('is dead after a bad message, so the right one comes too late', async () => {
    const { sender, receiver } = await parties({ protocol });
    const message = receiver.step(sender.step());
    expect(() => sender.step(message.subarray(0, -1))).toThrow(coded('BAD_MESSAGE'));
    expect(() => sender.step(message)).toThrow(coded('CLOSED'));
    expectDead(sender);
  });

  test('answers no second request', async () => {
    const { sender, receiver } = await parties({ protocol });
    const message = receiver.step(sender.step());
    sender.step(message);
    expect(() => sender.step(message)).toThrow(coded('BAD_MESSAGE'));
    expectDead(sender);
  });

  test('meets mangled messages with an OtError or an honest-looking run, and nothing else', async () => {
    const { sent } = await record(choices, { protocol, messages });
    const edits = fc.record({
      role: fc.constantFrom('sender', 'receiver'),
      writes: fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 4 }),
      resize: fc.oneof(fc.constant(0), fc.integer({ min: -130, max: 40 })),
      cut: fc.oneof(fc.constant(0), fc.nat(200)),
    });
    const outcomes = new Set();
    const property = fc.asyncProperty(edits, async ({ role, writes, resize, cut }) => {
      const honest = Buffer.concat(sent[role === 'sender' ? 'receiver' : 'sender']);
      const stream = Buffer.concat([honest], Math.max(1, honest.length + resize));
      for (const [at, byte] of writes) stream[at % stream.length] = byte;
      const party = (await parties({ protocol }))[role];
      try {
        party.step(stream.subarray(0, cut));
        party.step(stream.subarray(cut));
        party.finish();
        expect(resize).toBe(0);
      } catch (error) {
        if (!(error instanceof OtError)) throw error;
        outcomes.add(error.code);
      }
      expectDead(party);
    });
    await fc.assert(property, { seed: 4, numRuns: 200 });
    expect([...outcomes]).toEqual(expect.arrayContaining(['BAD_MESSAGE', 'UNSUPPORTED']));
  });
});

test('a party is dead once closed, or asked to finish early', async () => {
  const { sender, receiver } = await parties();
  sender.close();
  sender.close();
  expectDead(sender);
  expect(() => receiver.finish()).toThrow(/before the peer had sent everything/);
  expectDead(receiver);
});

test('an argument that is not bytes costs a party nothing', async () => {
  const { sender, receiver } = await parties();
  expect(() => sender.step('text')).toThrow(TypeError);
  receiver.step(sender.step(receiver.step()));
  expect(receiver.finish()).toEqual(picked(messages, choices));
});
