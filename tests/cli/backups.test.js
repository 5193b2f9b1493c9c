// Runs the commands of docs/operate/backups.md.
import { cpSync, readFileSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { publishing, texts } from '../replica/stored.js';
import { BIN, workspace } from './support.js';

const page = readFileSync(new URL('../../docs/operate/backups.md', import.meta.url), 'utf8');
const [backUp, restore] = page.match(/(?<=^```sh\n).*?(?=^```$)/gms);
const { path, file, launch } = workspace();
const { follow } = publishing();
const PUBLISH = 'npx helix-ot publish prices.csv --key sku --name prices --to public/prices --state private/prices';

/** The sender is a file in the same folder. */
function shell(script) {
  const here = script.replace('npx helix-ot', '"$NODE" "$BIN"').replace(/scp (\S+) [^']+/, 'cp $1 at-sender.json');
  return launch('sh', ['-ec', here], { env: { NODE: process.execPath, BIN } }).ended;
}

test('a backup from before a new table key is restored, and a running sender follows on', async () => {
  const price = (cents) => file('prices.csv', `sku,price\nA,${cents}\n`);
  price(1);
  const { publisherKey } = JSON.parse((await shell(`${PUBLISH} --json`)).stdout);
  await shell(backUp);
  await shell(`${PUBLISH} --new-key --on-new-key 'cp "$TABLE_KEY_FILE" at-sender.json'`);
  const sender = await follow({
    place: { folder: path('public/prices') },
    publisherKey,
    tableKeyFile: path('at-sender.json'),
  });
  async function expectServed(cents, script) {
    price(cents);
    expect(await shell(script)).toMatchObject({ status: 0 });
    await sender.poll();
    expect(JSON.parse(await texts(sender.newest, ['A'])).price).toBe(`${cents}`);
    return sender.newest.manifest.publicKey;
  }
  const inService = sender.newest.manifest.publicKey;

  rmSync(path('private'), { recursive: true });
  const unforced = restore.replace(/\\\n.*/s, '');
  expect(await shell(unforced)).toMatchObject({ status: 4, stderr: expect.stringContaining('--new-key') });
  cpSync(path('at-sender.json'), path('private/prices/table-keys.json'));
  expect(await expectServed(2, `${PUBLISH} --force`)).toEqual(inService);

  for (const lost of ['private', 'public']) rmSync(path(lost), { recursive: true });
  expect(await expectServed(3, restore)).not.toEqual(inService);
});
