import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { expect, onTestFinished, test } from 'vitest';
import { free } from '../../src-ts/server/free.js';
import { rowTable, servers } from '../support/servers.js';

test('a chunk is freed only if it has its memory to itself', () => {
  const [own, shared] = [Buffer.alloc(100), Buffer.alloc(100)];
  free(own);
  free(shared.subarray(1));
  expect([own.length, shared.length]).toEqual([0, 100]);
});

test('an application that listens to a deck’s request keeps its chunks', async () => {
  const { table, row } = await rowTable(2 ** 15);
  const chunks = [];
  const watch = ({ request }) => request.method === 'PUT' && request.on('data', (chunk) => chunks.push(chunk));
  subscribe('http.server.request.start', watch);
  onTestFinished(() => unsubscribe('http.server.request.start', watch));
  expect(await (await (await servers(table)).open()).get(5)).toEqual(row(5));
  expect(Buffer.concat(chunks)).toHaveLength(32 * 2 ** 15);
});
