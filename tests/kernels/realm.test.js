// Arrays from an iframe, `node:vm` or Jest's sandbox are no `instanceof` this realm's classes.
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { runInNewContext } from 'node:vm';
import { loadCore } from 'helix-ot/core';
import { baseReceive, baseSend, channelPair } from 'helix-ot/ot';
import { Table } from 'helix-ot/server';
import { describe, expect, test } from 'vitest';
import { fromRoot, listFiles } from '../../scripts/build/files.js';
import { isArrayBuffer, isBytes, isWords } from '../../src-ts/util/arguments.js';
import { play, SCENARIOS } from '../c/scenarios.js';
import { BACKENDS } from '../support/backends.js';
import { servers } from '../support/servers.js';

const foreign = runInNewContext('({ Uint8Array, Uint32Array })');

test('an array is known by what it is, and not by its realm or its claims', () => {
  const impostor = Object.create(Uint8Array.prototype);
  const candidates = [new foreign.Uint8Array(), Buffer.alloc(1), new foreign.Uint32Array(), impostor, [], null, 'text'];
  expect(candidates.map(isBytes)).toEqual([true, true, false, false, false, false, false]);
  expect(candidates.map(isWords)).toEqual([false, false, true, false, false, false, false]);
  expect([new foreign.Uint8Array().buffer, new SharedArrayBuffer(0)].map(isArrayBuffer)).toEqual([true, false]);
});

test('no source asks instanceof of an array or a signal', () => {
  const asks = (path) => /instanceof (Uint\d+Array|ArrayBuffer|AbortSignal)/.test(readFileSync(fromRoot(path), 'utf8'));
  expect(listFiles('src-ts', /\.ts$/).filter(asks)).toEqual([]);
});

describe('with foreign bytes as arguments and as messages', () => {
  const random = (length) => new foreign.Uint8Array(randomBytes(length));
  const pair = () =>
    channelPair().map((end) => ({
      send: (message) => end.send(new foreign.Uint8Array(message)),
      receive: async (signal) => new foreign.Uint8Array(await end.receive(signal)),
      close: () => end.close(),
    }));

  test.each(Object.keys(SCENARIOS))('a scenario runs: %s', async (name) => {
    await expect(play(SCENARIOS[name], { backend: BACKENDS[0], random, pair })).resolves.toBeUndefined();
  });
});

test('a key and a record from another realm are looked up', async () => {
  const [key, record] = [foreign.Uint8Array.of(1, 2), foreign.Uint8Array.of(3)];
  const receiver = await (await servers(await Table.fromEntries([[key, record]]))).open();
  expect([...(await receiver.lookup(key))]).toEqual([3]);
});

test('words from another realm choose, on WebAssembly too', async () => {
  const { tbcs } = await loadCore({ backend: 'wasm-simd' });
  const swapped = tbcs(foreign.Uint8Array.of(7, 8), foreign.Uint32Array.of(1), { n: 2, length: 1 });
  expect([...swapped]).toEqual([8, 7]);

  const [a, b] = channelPair();
  const options = { protocol: 'chou-orlandi', n: 3, length: 1, backend: 'wasm-simd' };
  const messages = [5, 6, 7].map((byte) => foreign.Uint8Array.of(byte));
  const [, chosen] = await Promise.all([
    baseSend(a, 1, { ...options, messages }),
    baseReceive(b, foreign.Uint32Array.of(2), 1, { ...options, chosen: true }),
  ]);
  expect([...chosen]).toEqual([7]);
});
