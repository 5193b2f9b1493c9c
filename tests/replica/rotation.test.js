// The publisher's two keys change as docs/operate/publishing.md says, while records change and receivers look them up.
import { cpSync, readFileSync } from 'node:fs';
import { connect, text } from 'helix-ot';
import { Replica, startHelper, startSender } from 'helix-ot/server';
import { expect, test } from 'vitest';
import { closing, SECRET } from '../support/servers.js';
import { numbered, publishing } from './stored.js';

const { write, open } = publishing();

test('no lookup fails or goes back, and each is charged once, while the table key and the signing key change', async () => {
  const publisher = await open();
  const table = new Map(numbered(200, () => '0'));
  await publisher.publish(table);
  const [oldKey, nextKey] = [publisher.publisherKey, await publisher.addSigningKey()];
  const published = { source: publisher.place.folder, publisherKey: [oldKey, nextKey] };
  const tableKeyFile = write('at-sender.json', readFileSync(publisher.tableKeyFile));

  let [charges, lookups, isRunning] = [0, 0, true];
  const main = closing(await Replica.follow({ ...published, tableKeyFile, pollMs: 10 }));
  const authorize = ({ rows = 0 }) => {
    charges += rows;
    return 'everyone';
  };
  const sender = closing(await startSender({ secret: SECRET, tables: { main }, authorize }));
  const helper = closing(await startHelper({ secret: SECRET, follow: [published], pollMs: 35 }));
  const links = { sender: sender.url, helper: helper.url, decode: text };

  const seen = [0, 0, 0];
  async function read(_, reader) {
    const receiver = closing(await connect({ ...links, publisherKey: published.publisherKey }));
    for (; isRunning; lookups++) {
      const round = Number(await receiver.lookup('key 7'));
      expect(round).toBeGreaterThanOrEqual(seen[reader]);
      seen[reader] = round;
    }
  }
  async function rotate() {
    for (let round = 1; round <= 6; round++) {
      table.set('key 7', `${round}`);
      if (round === 3) await publisher.useSigningKey(nextKey);
      const newKey = { newKey: true, onNewKey: (path) => cpSync(path, tableKeyFile) };
      await (round % 2 ? publisher.update({ set: [['key 7', `${round}`]] }) : publisher.publish(table, newKey));
      await expect.poll(() => Math.min(...seen)).toBe(round);
    }
  }
  await Promise.all([...seen.map(read), rotate().finally(() => (isRunning = false))]);
  expect(charges).toBe(lookups);

  const receiver = closing(await connect({ ...links, publisherKey: nextKey }));
  expect(await receiver.lookup('key 7')).toBe('6');
});
