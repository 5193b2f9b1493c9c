// Serves the table in a file, and prints one key's record.
import { connect, text } from 'helix-ot';
import { startHelper, startSender, Table } from 'helix-ot/server';

const [path, key] = process.argv.slice(2);
const secret = 'a secret that only this test shares';
const helper = await startHelper({ secret });
const sender = await startSender({ secret, helper: helper.url, tables: { table: await Table.fromFile(path) } });
const table = await connect({ sender: sender.url, helper: helper.url, decode: text });
console.log(await table.lookup(key));
await table.close();
await Promise.all([sender.close(), helper.close()]);
