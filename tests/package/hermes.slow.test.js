// React Native's toolchain and engine: Metro bundles the manual's recipe, and Hermes runs it against real servers.
// Hermes has no sockets or timers of its own, so this lends it some through its standard input and output.
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, expect, inject, test } from 'vitest';
import WebSocket from 'ws';
import { Replica, startHelper, startSender, Table } from '../../dist/server.js';
import { freePorts } from '../support/ports.js';
import { SECRET } from '../support/servers.js';
import { binOf, installProject } from './install.js';
import { run } from './processes.js';
import { recipesOf } from './recipes.js';

const entries = [['café', 'naïve '.repeat(20)]];
const outcomes = new EventEmitter();
let [hermes, sender, helper] = [];
let charges = 0;

const call = (name, ...args) => hermes.stdin.write(`void ${name}(...${JSON.stringify(args)})\n`);

function lendSocketsAndTimers() {
  const sockets = new Map();
  createInterface(hermes.stdout).on('line', (line) => {
    if (/^(>> )?Uncaught/.test(line)) outcomes.emit('error', new Error(line));
    if (!line.startsWith('@')) return;
    const { id, wait, dial, send, close, outcome } = JSON.parse(line.slice(1));
    if (outcome) outcomes.emit('outcome', outcome);
    else if (send) sockets.get(id).send(Uint8Array.from(send));
    else if (close) sockets.get(id).close();
    else if (!dial) setTimeout(call, wait, 'hear', id).unref();
    else {
      const socket = new WebSocket(dial).on('message', (bytes) => call('hear', id, 'message', [...bytes]));
      for (const type of ['open', 'error', 'close']) socket.on(type, () => call('hear', id, type));
      sockets.set(id, socket);
    }
  });
}

beforeAll(async () => {
  const app = await installProject(inject('packed'), 'react-native');
  writeFileSync(join(app, 'polyfills.js'), recipesOf('guide/react-native.md')['React Native'].at(-1));
  await run(app, [
    binOf(app, 'metro'),
    'build',
    'app.js',
    '--platform',
    'android',
    '--out',
    'bundle.js',
    '--minify',
    'false',
  ]);

  const tables = { replica: await Replica.fromEntries(entries, { compress: true }) };
  const authorize = () => `visitor ${++charges}`;
  const [port] = await freePorts(1);
  const options = {
    secret: SECRET,
    helper: `ws://127.0.0.1:${port}`,
    oneServer: ['replica'],
    authorize,
    key: '1'.repeat(64),
  };
  sender = await startSender({ ...options, tables: { ...tables, deck: await Table.fromEntries(entries) } });
  helper = await startHelper({ secret: SECRET, port, follow: [sender.url] });

  const programs = { linux: 'linux64-bin/hermes', darwin: 'osx-bin/hermes' };
  hermes = spawn(join(app, 'node_modules/hermes-engine-cli', programs[process.platform]), ['-w', '-gc-max-heap=500M']);
  hermes.stdin.on('error', () => {});
  hermes.stderr.on('data', (text) => outcomes.emit('error', new Error(`${text}`)));
  lendSocketsAndTimers();
  call('Object.assign.bind(null, globalThis)', { entropy: randomBytes(300_000).toString('base64') });
  call('(0, eval)', readFileSync(join(app, 'bundle.js'), 'utf8'));
});

afterAll(() => Promise.all([hermes?.kill(), sender?.close(), helper?.close()]));

async function lookUp(table, options, without = []) {
  call('run', { sender: `${sender.url}/${table}`, ...options }, ['café', 'absent'], without);
  return (await once(outcomes, 'outcome'))[0];
}

test.each([
  ['a deck', 'deck', false],
  ['a compressed replica', 'replica', false],
  ['one server', 'replica', true],
])('a lookup works in %s', async (_, table, oneServer) => {
  const outcome = await lookUp(table, oneServer ? { oneServer } : { helper: helper.url });
  expect(outcome).toEqual({ backend: 'js', records: [entries[0][1], null] });
});

test('a pin is refused, and never ignored', async () => {
  const options = { oneServer: true, senderKey: '0'.repeat(64) };
  expect(await lookUp('replica', options)).toMatchObject({
    code: 'UNSUPPORTED',
    message: expect.stringMatching('libsodium'),
  });
});

test.each([
  ['crypto', 'crypto.getRandomValues'],
  ['URL', 'URL'],
  ['TextDecoder', 'TextDecoder'],
  ['DecompressionStream', 'DecompressionStream'],
  ['AbortController', 'throwIfAborted'],
])('without a polyfill for %s, the error names it, and nothing is charged', async (name, named) => {
  const before = charges;
  const { message } = await lookUp('replica', { helper: helper.url }, [name]);
  expect([message, charges]).toEqual([expect.stringMatching(`lacks .*${named}`), before]);
});
