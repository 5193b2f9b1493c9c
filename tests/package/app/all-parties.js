import { connect, text } from 'helix-ot';
import { startHelper, startSender } from 'helix-ot/server';

/** Serves a table in this process, and returns one key's record. */
export async function lookUpIn(table, key) {
  const secret = 'a secret that only this test shares';
  const helper = await startHelper({ secret });
  const sender = await startSender({ secret, helper: helper.url, tables: { table } });
  try {
    const receiver = await connect({ sender: sender.url, helper: helper.url, decode: text });
    return await receiver.lookup(key).finally(() => receiver.close());
  } finally {
    await Promise.all([sender.close(), helper.close()]);
  }
}
