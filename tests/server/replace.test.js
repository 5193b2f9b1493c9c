import { setImmediate } from 'node:timers/promises';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { startHelper, startSender } from 'helix-ot/server';
import { expect, test } from 'vitest';
import { closing, rowTable, SECRET } from '../support/servers.js';

test('a sender lets go of the table that it started with, once that is replaced', async () => {
  const helper = closing(await startHelper({ secret: SECRET }));
  async function start() {
    const { table } = await rowTable(10);
    return [new WeakRef(table), closing(await startSender({ secret: SECRET, helper: helper.url, tables: { table } }))];
  }
  const [first, sender] = await start();
  sender.replace('table', (await rowTable(10)).table);
  await setImmediate();
  setFlagsFromString('--expose-gc');
  runInNewContext('gc')();
  expect(first.deref() === undefined).toBe(true);
});
