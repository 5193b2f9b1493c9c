import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, onTestFinished, test, vi } from 'vitest';
import { answerBytes, shareBytes } from '../../src-ts/replica/format/shape.js';
import { MAX_REQUEST_BYTES, Scanner } from '../../src-ts/replica/serve/scanner.js';
import { nextTask } from '../../src-ts/util/pace.js';
import { Scope } from '../../src-ts/util/scope.js';
import { seeded } from '../support/bytes.js';
import { answersOf, rowsOf } from './model-scan.js';
import { randomHalves, same, snapshotOf } from './snapshots.js';

const SHAPE = { buckets: 20, bucketBytes: 32 };
const MODE = 'unconditional';
const halves = randomHalves(SHAPE);
const [table, otherTable] = [await snapshotOf(halves), await snapshotOf(randomHalves(SHAPE, 'other'))];
const random = seeded('scanner');
const coded = (code) => expect.objectContaining({ code });

/** A scanner, the sizes of its passes, and `ask`, which checks an answer and resolves with the pass that completed it. */
async function start(options) {
  const passes = [];
  const scanner = await Scanner.start({ onPass: (lookups) => passes.push(lookups), ...options });
  async function ask(identity, lookups, { snapshot = table, scope } = {}) {
    const shares = random(lookups * shareBytes(SHAPE, MODE));
    const answers = await scanner.answer(snapshot, MODE, shares, identity, scope);
    if (snapshot === table) expect(same(answers, answersOf(halves.map(rowsOf), MODE, shares))).toBe(true);
    return passes.length;
  }
  return { scanner, passes, ask };
}

test('one pass answers everyone who waits', async () => {
  const { scanner, passes, ask } = await start();
  await Promise.all(Array.from({ length: 40 }, (_, i) => ask(`receiver ${i % 30}`, 1 + (i % 2))));
  expect([passes, scanner.waiting]).toEqual([[60], 0]);
});

test('after a crowd the next pass waits for latecomers, and after a few lookups it does not', async () => {
  const { passes, ask } = await start();
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  await Promise.all(['a', 'b', 'c', 'd'].map((identity) => ask(identity, 1)));
  const early = ask('early', 1);
  for (let i = 0; i < 10; i++) await nextTask();
  const late = ask('late', 1);
  vi.runAllTimers();
  await Promise.all([early, late]);
  await ask('alone', 1);
  expect(passes).toEqual([4, 2, 1]);
});

test('the wait for latecomers ends as soon as enough have come', async () => {
  const { passes, ask } = await start();
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  await Promise.all(['a', 'b', 'c', 'd'].map((identity) => ask(identity, 1)));
  const early = ask('early', 1);
  while (vi.getTimerCount() === 0) await nextTask();
  await Promise.all([early, ask('many', 31), ask('in the same turn', 1)]);
  expect([passes, vi.getTimerCount()]).toEqual([[4, 33], 0]);
});

test('a single lookup is in the next pass, behind a huge batch of its own identity, of another, or of another table', async () => {
  const { passes, ask } = await start();
  const huge = ask('greedy', 2000);
  const many = Array.from({ length: 300 }, () => ask('many small', 2));
  for (const [identity, snapshot] of [
    ['modest', table],
    ['greedy', table],
    ['modest', otherTable],
    ['many small', otherTable],
  ]) {
    const before = passes.length;
    expect(await ask(identity, 1, { snapshot })).toBeLessThanOrEqual(before + 2);
  }
  const soFar = passes.length;
  expect(await huge).toBeGreaterThan(soFar);
  await Promise.all(many);
  expect(Math.max(...passes)).toBe(128);
});

test('with more identities than a pass takes, each is served before any is served twice', async () => {
  const { ask } = await start();
  const batches = Array.from({ length: 128 }, (_, i) => ask(`batch ${i}`, 5));
  expect(await ask('last', 1)).toBe(2);
  await Promise.all(batches);
});

test('an identity that fills its part of the queue is BUSY while others still get in, and then recovers', async () => {
  const { scanner, ask } = await start({ maxWaiting: 100 });
  const accepted = [ask('greedy', 30), ask('greedy', 30)];
  expect(() => scanner.checkRoom('greedy', 1)).toThrow(coded('BUSY'));
  const refused = expect(ask('greedy', 1)).rejects.toThrow(expect.objectContaining({ code: 'BUSY', retryable: true }));
  expect(() => scanner.checkRoom('modest', 41)).toThrow(coded('BUSY'));
  for (let i = 0; i < 40; i++) accepted.push(ask(`modest ${i}`, 1));
  expect(scanner.waiting).toBe(100);
  expect(() => scanner.checkRoom('late', 1)).toThrow(coded('BUSY'));
  await Promise.all([refused, ...accepted]);
  scanner.checkRoom('greedy', 100_000);
  await ask('greedy', 150);
});

test('large buckets count by their bytes, and a request past the limit is refused', async () => {
  const shape = { buckets: 1, bucketBytes: 2 ** 18 };
  const snapshot = await snapshotOf(randomHalves(shape));
  const { scanner } = await start();
  const answered = scanner.answer(snapshot, MODE, new Uint8Array(2), '');
  expect(scanner.waiting).toBe(33);
  const tooMany = new Uint8Array((2 * MAX_REQUEST_BYTES) / answerBytes(shape));
  await expect(scanner.answer(snapshot, MODE, tooMany, '')).rejects.toThrow(coded('LIMIT'));
  await answered;
});

test('shares of the wrong length are refused, and cost the others nothing', async () => {
  const { scanner, passes, ask } = await start();
  const honest = ask('honest', 1);
  for (const mode of ['computational', 'unconditional']) {
    const whole = shareBytes(SHAPE, mode);
    for (const length of [1, whole / 2, whole - 1, whole + 1]) {
      await expect(scanner.answer(table, mode, random(length), '')).rejects.toThrow(coded('BAD_MESSAGE'));
    }
    expect(await scanner.answer(table, mode, new Uint8Array(), '')).toHaveLength(0);
  }
  await honest;
  expect(passes).toEqual([1]);
});

test('a request whose scope ends leaves the queue, and the rest of it is not scanned', async () => {
  const { scanner, passes, ask } = await start();
  const scope = new Scope();
  const abandoned = ask('leaving', 1000, { scope });
  await ask('staying', 1);
  scope.end(new Error('gone'));
  await expect(abandoned).rejects.toThrow('gone');
  await expect(ask('leaving', 1, { scope })).rejects.toThrow('gone');
  expect(scanner.waiting).toBe(0);
  await ask('staying', 1);
  expect(passes).toEqual([128, 1]);
});

test('closing rejects what waits, and what comes later', async () => {
  const { scanner, ask } = await start();
  const waiting = ask('', 500);
  scanner.close();
  await expect(waiting).rejects.toThrow(coded('CLOSED'));
  await expect(ask('', 1)).rejects.toThrow(coded('CLOSED'));
});

test('a pass that fails rejects its own requests, and the next one runs', async () => {
  const { ask } = await start();
  vi.spyOn(otherTable, 'differences').mockImplementationOnce(() => {
    throw new Error('out of memory');
  });
  const [failing, other] = [ask('a', 200, { snapshot: otherTable }), ask('b', 1)];
  await expect(failing).rejects.toThrow('out of memory');
  await Promise.all([other, ask('a', 1, { snapshot: otherTable })]);
});

/** Runs one scan on WebAssembly in a process of its own, which prints the answer and how many workers it started. */
async function scanInProcess(prelude) {
  const from = (file) => `'${new URL(`../../dist/replica/${file}.js`, import.meta.url)}'`;
  const script = `${prelude};
    let workers = 0;
    process.on('worker', () => workers++);
    const [{ Draft }, { Scanner }] = [await import(${from('store/snapshot')}), await import(${from('serve/scanner')})];
    const { loadMachine } = await import(${from('build/machine')});
    const draft = new Draft({ buckets: 1, bucketBytes: 32 }, await loadMachine({ backend: 'wasm-simd' }));
    draft.bucket(1, 0).fill(7);
    const scanner = await Scanner.start({ backend: 'wasm-simd', threads: 2 });
    const answers = await scanner.answer(await draft.seal(), 'unconditional', Uint8Array.of(1, 1), '');
    console.log(answers[0], answers[63], workers);`;
  return promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], {
    env: { ...process.env, FORCE_COLOR: '0' },
  });
}

test('WebAssembly scans in as many workers as threads, which let the process end', async () => {
  expect(await scanInProcess('')).toEqual({ stdout: '0 7 2\n', stderr: '' });
});

test('where no worker can start, it scans on the main thread and says so once', async () => {
  const { stdout, stderr } = await scanInProcess(`
    const threads = (await import('node:worker_threads')).default;
    threads.Worker = function () { throw new Error('no workers here'); };
    (await import('node:module')).syncBuiltinESMExports()`);
  expect(stdout).toBe('0 7 0\n');
  expect(stderr.match(/scans replicas on the main thread: no workers here/g)).toHaveLength(1);
});
