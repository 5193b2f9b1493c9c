// Jest runs this in a realm of its own, so what Node's modules and `node:vm` make is foreign to helix-ot.
const { runInNewContext } = require('node:vm');
const { connect, text } = require('helix-ot');
const { startHelper, startSender, Table } = require('helix-ot/server');
const { perform } = require('./common/jobs.js');

test('all three parties run, on bytes from another realm', async () => {
  const key = runInNewContext('Uint8Array.of(1, 2)');
  const secret = 'a secret that only this test shares';
  const helper = await startHelper({ secret });
  const tables = { animals: await Table.fromEntries([[key, Buffer.from('ant')]]) };
  const sender = await startSender({ secret, helper: helper.url, tables });
  try {
    const table = await connect({ sender: sender.url, helper: helper.url, decode: text });
    expect(await table.lookup(key)).toBe('ant');
    await table.close();
  } finally {
    await Promise.all([sender.close(), helper.close()]);
  }
}, 120_000);

test.each(JSON.parse(process.env.JOBS))(
  'job %# gives what it should',
  async (job, expected) => {
    expect(JSON.stringify(await perform(job))).toBe(JSON.stringify(expected));
  },
  120_000,
);
