// What a receiver and a lone sender refuse to take or to hold on the other's word.
import { connect, text } from 'helix-ot';
import { Replica, startSender } from 'helix-ot/server';
import { expect, test } from 'vitest';
import { range } from '../support/range.js';
import { rawLink } from '../support/raw-client.js';
import { closing, failure } from '../support/servers.js';
import { numbered, publishing } from './stored.js';

const published = publishing();

async function senderOf(main, options) {
  const sender = closing(await startSender({ tables: { main }, oneServer: ['main'], copies: ['main'], ...options }));
  return { sender, open: async (more) => closing(await connect({ sender: sender.url, decode: text, ...more })) };
}

/** It polls only when the test says so. */
const follow = async ({ place, publisherKey, tableKeyFile }) =>
  closing(await Replica.follow({ source: place.folder, publisherKey, tableKeyFile, pollMs: 2 ** 30 }));

test('a stored copy that is ahead of the sender is not taken for signed', async () => {
  const publisher = await published.open();
  await publisher.publish(numbered(20));
  const lagging = await senderOf(await follow(publisher));
  await publisher.update({ set: [['key 1', 'later']] });
  const local = { localCopy: true, copyStore: new Map() };
  await (await senderOf(await follow(publisher))).open(local);

  expect(await (await lagging.open(local)).lookup('key 1')).toBe('later');
  const refusal = await failure(lagging.open({ ...local, publisherKey: publisher.publisherKey }));
  expect(refusal).toMatchObject({ code: 'TABLE_CHANGED', message: expect.stringContaining('copyStore') });
});

test('unlocks that never finish arriving take no memory from the answers', async () => {
  const { sender, open } = await senderOf(await Replica.fromEntries(numbered(200)));
  const receiver = await open({ oneServer: true });
  const version = Buffer.from(receiver.info.version, 'hex');
  const names = { version, publicKey: new Uint8Array(32), route: new Uint8Array(16) };
  for (const _ of range(4)) {
    const link = await rawLink(`${sender.url}/?retrieval=one-server`, 'sender');
    for (const call of range(100)) {
      link.send(1 + call, { type: 'unlock', ...names, count: 32, token: '', bytes: new Uint8Array() });
    }
    link.send(101, { type: 'describe', version });
    expect((await link.next()).type).toBe('replica');
  }
  expect(await receiver.lookup('key 1')).toBe('record 1');
});

test('a call whose requests and answers would be over 2 GiB is refused before it is charged', async () => {
  const asked = [];
  const authorize = (request) => asked.push(request) && undefined;
  const { open } = await senderOf(await Replica.fromEntries(numbered(200), { public: true }), {
    allowance: 65_536,
    authorize,
  });
  const refusal = await failure((await open({ oneServer: true })).lookup('key 1', { padTo: 65_536 }));
  expect([refusal.code, asked]).toEqual(['LIMIT', []]);
});
