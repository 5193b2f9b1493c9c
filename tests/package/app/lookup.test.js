// For `node --test`: all three parties from the installed package, on the back end in EXPECTED_BACKEND.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { Session } from 'node:inspector';
import { test } from 'node:test';
import { connect, text } from 'helix-ot';
import { startHelper, startSender, Table } from 'helix-ot/server';

/** The URL of every script that this process has loaded. */
function loadedScripts() {
  const urls = [];
  const session = new Session();
  session.connect();
  session.on('Debugger.scriptParsed', ({ params }) => urls.push(params.url));
  session.post('Debugger.enable');
  session.disconnect();
  return urls.join('\n');
}

test('a lookup', async (t) => {
  const backend = process.env.EXPECTED_BACKEND;
  const secret = randomBytes(32).toString('hex');
  const helper = await startHelper({ secret });
  t.after(() => helper.close());
  const tables = { animals: await Table.fromRecords(['ant', 'bee', 'cat', 'dog', 'eel']) };
  const sender = await startSender({ secret, helper: helper.url, tables });
  t.after(() => sender.close());
  const table = await connect({ sender: sender.url, helper: helper.url, decode: text });
  t.after(() => table.close());

  assert.equal(await table.get(2), 'cat');
  assert.deepEqual(await table.getMany([4, 0]), ['eel', 'ant']);
  assert.deepEqual([helper.backend, sender.backend, table.backend], [backend, backend, backend]);

  const scripts = loadedScripts();
  assert.match(scripts, /helix-ot\/dist\/index\.js/);
  assert.doesNotMatch(scripts, /libsodium/);
  assert.equal(scripts.includes('receiver.fallback.js'), backend === 'js');
});
