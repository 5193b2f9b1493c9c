import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Copy } from '../../src-ts/replica/client/local-copy/copy.js';
import { Follower } from '../../src-ts/replica/follow/follower.js';
import { Offer } from '../../src-ts/replica/serve/offer.js';
import { PreparedVersions } from '../../src-ts/replica/serve/one-server/prepared-versions.js';
import { Scanner } from '../../src-ts/replica/serve/scanner.js';
import { RETAIN_MS, Versions } from '../../src-ts/replica/serve/versions.js';
import { Snapshot } from '../../src-ts/replica/store/snapshot.js';
import { closedAfterTest, kernels, numbered, publishing } from './stored.js';

const { open, follow } = publishing();
const UPDATES = 8;

/** Notes each snapshot that an update replaces. A spy would keep them alive. */
function watchReplaced() {
  const [replaced, { update }] = [[], Snapshot.prototype];
  Snapshot.prototype.update = function (...args) {
    replaced.push(new WeakRef(this));
    return update.apply(this, args);
  };
  onTestFinished(() => {
    Snapshot.prototype.update = update;
  });
  return replaced;
}

test('a publisher, a sender with its offer and prepared versions, a helper and a copy all free old versions', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => vi.useRealTimers());
  const [publisher, pollMs] = [await open(), 2 ** 30];
  await publisher.publish(numbered(100));
  const [sender, helper] = [closedAfterTest(new Versions('main')), closedAfterTest(new Versions('main'))];
  const [offer, copy] = [new Offer(sender), new Copy(kernels, { name: 'main' })];
  const followers = [await follow(publisher, { pollMs }), closedAfterTest(new Follower(offer, { pollMs }))];
  sender.track(followers[0]);
  helper.track(followers[1]);
  const prepared = closedAfterTest(new PreparedVersions(sender, closedAfterTest(await Scanner.start({ threads: 1 }))));
  async function catchUp() {
    for (const follower of followers) await follower.poll();
    await copy.update((name) => offer.read(name));
    if (prepared.newest !== sender.newest) await new Promise((resolve) => prepared.onChange(resolve));
  }
  await catchUp();

  const replaced = watchReplaced();
  for (let i = 0; i < UPDATES; i++) {
    await publisher.update({ set: [[`key ${i}`, `update ${i}`]] });
    await catchUp();
  }
  expect(replaced).toHaveLength(4 * UPDATES);

  vi.advanceTimersByTime(RETAIN_MS + 1000);
  setFlagsFromString('--expose-gc');
  await new Promise(setImmediate);
  runInNewContext('gc')();
  expect(replaced.flatMap((snapshot, i) => (snapshot.deref() ? [i] : []))).toEqual([]);
});
