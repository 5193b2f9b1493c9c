// Starts a helper, a sender of decks and a sender of replicas, and prints what a receiver needs to reach them.
import { randomBytes } from 'node:crypto';
import { generateKey, Replica, startHelper, startSender, Table } from 'helix-ot/server';

const numbers = (length) => Array.from({ length }, (_, i) => i);
const large = new Uint32Array(4 * 2 ** 20).map((_, i) => i >> 2);
const entries = numbers(100).map((i) => [`key ${i}`, `value ${i}`]);
const tables = {
  records: await Table.fromRecords(numbers(1000).map((i) => `record ${i}`)),
  keys: await Table.fromEntries(entries),
  large: await Table.fromRows(new Uint8Array(large.buffer), 16),
};

const secret = randomBytes(32).toString('hex');
const { key } = await generateKey();
const replicas = {
  replica: await Replica.fromEntries(entries),
  public: await Replica.fromEntries(entries, { public: true }),
};
const replicaSender = await startSender({
  secret,
  key,
  tables: replicas,
  oneServer: ['replica', 'public'],
  copies: ['replica'],
  copiesPerHour: 1000,
});
const helper = await startHelper({ secret, key: (await generateKey()).key, follow: [replicaSender.url] });
const sender = await startSender({ secret, key, helper: helper.url, tables });
console.log(
  JSON.stringify({
    sender: sender.url,
    replicaSender: replicaSender.url,
    helper: helper.url,
    senderKey: sender.fingerprint,
    helperKey: helper.fingerprint,
  }),
);
