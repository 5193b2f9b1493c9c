// Lookups of long records across three processes on loopback. A hundred documents have the longest's bytes, a half, a third...
import { documentLengths } from './large-replica.js';
import { cost } from './measure.js';
import { withParties } from './party.js';

const MB = 1e6;

/** In a process of its own, so that its peak memory is that of these lookups. */
async function lookUp(start, options) {
  const receiver = await start('receiver', { backend: 'wasm-simd', ...options });
  const before = await receiver.call('residentBytes');
  const runs = [];
  for (const key of ['0', 'absent', '0', 'absent', '0', 'absent']) {
    runs.push({ key, ...(await receiver.call('lookUp', key)), memory: (await receiver.call('peakBytes')) - before });
  }
  const msOf = (wanted) => Math.min(...runs.filter(({ key }) => key === wanted).map(({ ms }) => ms));
  return { ...runs[0], longMs: msOf('0'), missMs: msOf('absent'), laterMemory: runs.at(-1).memory };
}

export const documents = () =>
  withParties(async (start) => {
    const longest = 20 * MB;
    const sender = await start('documentSender', { longest });
    const helper = await start('helper', { follow: [sender.url] });
    const { bytes, length, memory, laterMemory, longMs, missMs } = await lookUp(start, {
      sender: sender.url,
      helper: helper.url,
    });
    if (length !== longest) throw new Error('a wrong record came back');
    const total = documentLengths(longest).reduce((sum, each) => sum + each);
    const inMegabytes = (name, ours, baseline, against, atMost) =>
      cost({ name, unit: 'MB', ours: ours / MB, baseline: baseline / MB, against, atMost });
    return [
      inMegabytes("A record of 20 MB: a lookup's bytes", bytes, longest, 'the record', 2.2),
      inMegabytes('A replica of a hundred documents', await sender.call('replicaBytes'), total, 'their bytes', 1.2),
      inMegabytes(
        "A WebAssembly receiver's memory for it",
        memory,
        3 * longest + 50 * MB,
        'three records and 50 MB',
        1,
      ),
      inMegabytes('The same over six lookups, garbage included', laterMemory, longest, 'the record'),
      cost({ name: 'The time of that lookup', unit: 'ms', ours: longMs, baseline: missMs, against: 'a miss' }),
    ];
  });

/** The longest records that one server takes. */
export const oneServer = () =>
  withParties(async (start) => {
    const sender = await start('documentSender', { longest: MB, oneServer: ['documents'] });
    const { bytes, longMs, missMs } = await lookUp(start, { sender: sender.url, oneServer: true });
    const inMegabytes = (name, ours) => cost({ name, unit: 'MB', ours: ours / MB, baseline: 1, against: 'the record' });
    return [
      inMegabytes("A record of 1 MB, one server: a lookup's bytes", bytes),
      inMegabytes("that server's memory", await sender.call('peakBytes')),
      cost({ name: 'the time of that lookup', unit: 'ms', ours: longMs, baseline: missMs, against: 'a miss' }),
    ];
  });
