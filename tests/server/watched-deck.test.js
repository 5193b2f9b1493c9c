import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { expect, onTestFinished, test } from 'vitest';
import { freeingWith } from '../../src-ts/kernels/node/background.js';
import { rowTable, servers } from '../support/servers.js';

test('a chunk is freed only if it has its memory to itself', () => {
  const [own, shared] = [Buffer.alloc(100), Buffer.alloc(100)];
  const free = freeingWith({ backend: 'portable' });
  free(own);
  free(shared.subarray(1));
  expect([own.length, shared.length]).toEqual([0, 100]);
});

const WATCHERS = {
  'a listener': (request, keep) => request.on('data', keep),
  'a late listener': (request, keep) => queueMicrotask(() => request.on('data', keep)),
  'an iterator': (request, keep) => request.forEach(keep),
  'a wrapped emit'(request, keep) {
    const { emit } = request;
    request.emit = (event, chunk) => {
      if (event === 'data') keep(chunk);
      return emit.call(request, event, chunk);
    };
  },
};

test.each(Object.keys(WATCHERS))('%s on a deck’s request keeps its chunks', async (watcher) => {
  const { table, row } = await rowTable(2 ** 15);
  const chunks = [];
  const watch = ({ request }) => request.method === 'PUT' && WATCHERS[watcher](request, (chunk) => chunks.push(chunk));
  subscribe('http.server.request.start', watch);
  onTestFinished(() => unsubscribe('http.server.request.start', watch));
  expect(await (await (await servers(table)).open()).get(5)).toEqual(row(5));
  const missed = 32 * 2 ** 15 - Buffer.concat(chunks).length;
  // Only a late listener may miss the first chunk.
  if (watcher === 'a late listener') expect(missed).toBeLessThanOrEqual(2 ** 16);
  else expect(missed).toBe(0);
  expect(chunks.filter(({ length }) => length === 0)).toEqual([]);
});
