import { expect, test } from 'vitest';
import { collect, failure, rowTable, servers } from '../support/servers.js';

const { table, row } = await rowTable(1000);
const indices = Array.from({ length: 700 }, (_, i) => (i * 37) % 650);
const item = (rank) => ({ index: indices[rank], rank, record: row(indices[rank]) });
const DONE = { done: true, value: undefined };

/** A stream that has given its first record, and holds the rest. */
async function started(options, streamOptions) {
  const receiver = await (await servers(table, { sender: { allowance: 1000 } })).open(options);
  const stream = receiver.stream(indices, streamOptions);
  expect((await stream.next()).value).toEqual(item(0));
  return { receiver, stream };
}

test('every record comes once and in order', async () => {
  expect(await collect((await started()).stream)).toEqual(indices.map((_, rank) => item(rank)).slice(1));
});

test('calls to next that are made together get the records in order', async () => {
  const { stream } = await started();
  const results = await Promise.all(indices.map(() => stream.next()));
  expect(results).toEqual([...indices.slice(1).map((_, i) => ({ done: false, value: item(i + 1) })), DONE]);
});

test('no record follows a return, even one that is not awaited', async () => {
  const { stream } = await started();
  expect(await Promise.all([stream.return(), stream.next()])).toEqual([DONE, DONE]);
});

test('a record that fails to decode ends the stream', async () => {
  const refusal = new Error('not this one');
  let decoded = 0;
  const decode = (record) => {
    if (++decoded === 3) throw refusal;
    return record;
  };
  const { stream } = await started({ decode });
  expect((await stream.next()).value).toEqual(item(1));
  expect(await failure(stream.next())).toBe(refusal);
  expect(await stream.next()).toEqual(DONE);
});

test('no record follows an abort, or the closing of the receiver', async () => {
  const controller = new AbortController();
  const [aborted, closed] = [await started({}, { signal: controller.signal }), await started()];
  controller.abort();
  await closed.receiver.close();
  expect(await failure(aborted.stream.next())).toBe(controller.signal.reason);
  expect(await failure(closed.stream.next())).toMatchObject({ code: 'CLOSED' });
});
