// Starts a helper and a sender, and prints what a receiver needs to reach them.
import { randomBytes } from 'node:crypto';
import { generateKey, startHelper, startSender, Table } from 'helix-ot/server';

const numbers = (length) => Array.from({ length }, (_, i) => i);
const large = new Uint32Array(4 * 2 ** 20).map((_, i) => i >> 2);
const tables = {
  records: await Table.fromRecords(numbers(1000).map((i) => `record ${i}`)),
  keys: await Table.fromEntries(numbers(100).map((i) => [`key ${i}`, `value ${i}`])),
  large: await Table.fromRows(new Uint8Array(large.buffer), 16),
};

const secret = randomBytes(32).toString('hex');
const helper = await startHelper({ secret, key: (await generateKey()).key });
const sender = await startSender({ secret, key: (await generateKey()).key, helper: helper.url, tables });
console.log(
  JSON.stringify({
    sender: sender.url,
    helper: helper.url,
    senderKey: sender.fingerprint,
    helperKey: helper.fingerprint,
  }),
);
