import { connectOprf } from 'helix-ot/prf';
import { expect, test, vi } from 'vitest';

// No socket is opened here: a link that is accepted ends in this error.
vi.mock('../../src-ts/channel/socket.js', async (real) => ({
  ...(await real()),
  dial() {
    throw new Error('dialled');
  },
}));

test.each([
  [{ sender: 'ws://sender.test' }, 'link to the sender: use wss:, or set insecure'],
  [{ sender: 'wss://sender.test', helper: 'http://helper.test' }, 'link to the helper: use wss:, or set insecure'],
  [{ sender: 'wss://both.test:1', helper: 'wss://both.test:2' }, 'use two, or set insecure'],
])('links that one observer can read are refused, unless they are called insecure: %o', async (links, advice) => {
  await expect(connectOprf(links)).rejects.toMatchObject({
    name: 'TypeError',
    message: expect.stringContaining(advice),
  });
  await expect(connectOprf({ ...links, insecure: true })).rejects.toThrow('dialled');
});

test.each([
  { sender: 'wss://sender.test', helper: 'wss://helper.test' },
  { sender: 'ws://127.0.0.1:1', helper: 'ws://127.0.0.1:2' },
])('safe links are dialled: %o', async (links) => {
  await expect(connectOprf(links)).rejects.toThrow('dialled');
});

test('a misspelt insecure is named', async () => {
  await expect(connectOprf({ sender: 'ws://sender.test', unsecure: true })).rejects.toThrow('nearest is "insecure"');
});
