// Keeps a published replica equal to the table `prices`. The PG* environment variables say where the database is.
import { setTimeout as sleep } from 'node:timers/promises';
import { Publisher } from 'helix-ot/server';
import pg from 'pg';

const POLL_MS = 200;
const HEARTBEAT_MS = 60_000;
/** The log is kept for a week, which leaves a day for long transactions. */
const MAX_CURSOR_AGE_MS = 6 * 86_400_000;

const EVERYTHING = 'select sku, to_json(prices)::text as record from prices';
// The keys that were touched by transactions which the last snapshot did not see, each with its row as it is now.
const CHANGES = `
  select sku, to_json(prices)::text as record
  from (
    select distinct sku from price_changes
    where txid >= pg_snapshot_xmin($1::pg_snapshot) and not pg_visible_in_snapshot(txid, $1::pg_snapshot)
  ) as changed left join prices using (sku)`;

const database = new pg.Client();
await database.connect();
const publisher = await Publisher.open({ name: 'prices', folder: 'public/prices', state: 'private/prices' });
const last = () => JSON.parse(publisher.cursor ?? '{"at":0}');

/** Reads keys and records, and the cursor that names the snapshot in which they were read. */
async function read(query, values) {
  await database.query('begin isolation level repeatable read read only');
  const [{ snapshot }] = (await database.query('select pg_current_snapshot()::text as snapshot')).rows;
  const { rows } = await database.query({ text: query, values, rowMode: 'array' });
  await database.query('commit');
  return { rows, cursor: JSON.stringify({ snapshot, at: Date.now() }) };
}

const force = process.argv.includes('--whole');
if (force || Date.now() - last().at > MAX_CURSOR_AGE_MS) {
  const { rows, cursor } = await read(EVERYTHING);
  await publisher.publish(rows, { cursor, force });
}
console.log(`Following. The publisher key is ${publisher.publisherKey}`);

for (; ; await sleep(POLL_MS)) {
  const { rows, cursor } = await read(CHANGES, [last().snapshot]);
  if (rows.length === 0 && Date.now() - last().at < HEARTBEAT_MS) continue;
  const set = rows.filter(([, record]) => record !== null);
  const gone = rows.filter(([, record]) => record === null).map(([sku]) => sku);
  await publisher.update({ set, delete: gone }, { cursor });
}
