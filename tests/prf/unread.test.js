import { setImmediate as tick } from 'node:timers/promises';
import { channelPair } from 'helix-ot/prf';
import { expect, test } from 'vitest';
import { limitUnread } from '../../src-ts/prf/oprf/unread.js';
import { codeOf } from './tamper.js';

test.each([
  ['as many as allowed', [1, 65_536], ['ok', 'ok', 'CLOSED']],
  ['one too many', [1, 1, 1], ['ok', 'ok', 'BAD_MESSAGE']],
  ['one that is too long', [1, 65_537], ['ok', 'BAD_MESSAGE', 'BAD_MESSAGE']],
])('unread messages: %s', async (_, lengths, codes) => {
  const [near, far] = channelPair();
  const channel = limitUnread(near, 2);
  for (const length of lengths) far.send(new Uint8Array(length));
  far.close();
  await tick();
  expect(await Promise.all(codes.map(() => codeOf(channel.receive())))).toEqual(codes);
});
