// Jest runs this in a realm of its own, so what Node's modules and `node:vm` make is foreign to helix-ot.
const { runInNewContext } = require('node:vm');
const { Table } = require('helix-ot/server');
const { lookUpIn } = require('./common/all-parties.js');
const { perform } = require('./common/jobs.js');

test('all three parties run, on bytes from another realm', async () => {
  const key = runInNewContext('Uint8Array.of(1, 2)');
  expect(await lookUpIn(await Table.fromEntries([[key, Buffer.from('ant')]]), key)).toBe('ant');
}, 120_000);

test.each(JSON.parse(process.env.JOBS))(
  'job %# gives what it should',
  async (job, expected) => {
    expect(JSON.parse(JSON.stringify(await perform(job)))).toEqual(expected);
  },
  120_000,
);
