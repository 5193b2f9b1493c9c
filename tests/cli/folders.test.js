// A folder as a table, and long records, from the command line.
import { execFileSync } from 'node:child_process';
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { appendFileSync, mkdirSync, readFileSync, renameSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Replica, startSender } from 'helix-ot/server';
import { expect, onTestFinished, test, vi } from 'vitest';
import { lookUp, publishing, texts, versionOf } from '../replica/stored.js';
import { closing, replicaServers } from '../support/servers.js';
import { jsonLines, workspace } from './support.js';

const { path, file, start, run } = workspace();
const { follow, open } = publishing();
const into = (name) => ['--name', name, '--to', `public/${name}`, '--state', `private/${name}`, '--public'];

function folderOf(name, files) {
  for (const [key, bytes] of Object.entries(files)) {
    mkdirSync(dirname(path(join(name, key))), { recursive: true });
    writeFileSync(path(join(name, key)), bytes);
  }
  return path(name);
}

test('each file is a record under its path, and what is hidden or outside is left out and counted', async () => {
  const files = {
    'a.pdf': randomBytes(40_000),
    'sub/deep/b c.txt': 'b',
    'cafe\u0301': 'c',
    empty: '',
    'a.sha256': 'ab'.repeat(32),
  };
  const folder = folderOf('papers', { ...files, '.env': 'hidden', '.git/config': 'hidden', 'sub/.x': '' });
  const links = {
    latest: 'a.pdf',
    near: 'sub/deep',
    out: file('outside', 'no'),
    up: '..',
    env: '.env',
    lost: 'none',
    'sub/loop': '..',
  };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, name));
  execFileSync('mkfifo', [join(folder, 'pipe')]);
  const warnings = [];
  const replica = await Replica.fromFile(folder, { onWarning: (message) => warnings.push(message) });

  const wanted = { ...files, 'caf\u00e9': 'c', latest: files['a.pdf'], 'near/b c.txt': 'b' };
  expect(await lookUp(versionOf(replica), Object.keys(wanted))).toEqual(
    Object.values(wanted).map((bytes) => Buffer.from(bytes)),
  );
  expect([replica.count, warnings]).toEqual([
    7,
    [expect.stringMatching(/left out 3 dot files.*, and 5 links.*, and 1 pipe/)],
  ]);
});

test('a link that takes the place of a folder during the reading is not followed', async () => {
  const folder = folderOf('swapped', { a: 'a', 'sub/b': 'b' });
  symlinkSync(folderOf('elsewhere', { b: 'outside' }), path('spare'));
  // With this clock progress is reported after each file, so the link is there only while the second is read.
  let now = performance.now();
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 100));
  onTestFinished(() => clock.mockRestore());
  const onProgress = ({ phase }) => {
    if (phase !== 'read') return;
    const [sub, spare, aside] = [join(folder, 'sub'), path('spare'), path('aside')];
    renameSync(sub, aside);
    renameSync(spare, sub);
    renameSync(aside, spare);
  };
  await expect(Replica.fromFile(folder, { onProgress })).rejects.toThrow('changed while it was being read');
});

test('links that multiply the paths to a folder are refused', async () => {
  const folder = folderOf('maze', { '10/a': 'a' });
  for (let i = 0; i < 10; i++) {
    mkdirSync(join(folder, `${i}`));
    for (const name of ['left', 'right']) symlinkSync(`../${i + 1}`, join(folder, `${i}`, name));
  }
  await expect(Replica.fromFile(folder)).rejects.toThrow('"10" has over 100 paths');
});

test('a folder that holds the state, the public folder or a key is refused', async () => {
  const publisher = await open();
  await publisher.publish([['a', 'b']]);
  const { root, folder, state } = publisher.place;
  symlinkSync(root, path('by-link'));
  for (const source of [root, state, path('by-link')])
    await expect(publisher.publish(source)).rejects.toThrow('holds the state');
  await expect(publisher.publish(folder)).rejects.toThrow('holds the public folder');

  await Promise.all([run(['keygen', 'link.key']), run(['keygen', 'oprf.key', '--oprf'])]);
  const keyFiles = [path('link.key'), path('oprf.key'), publisher.tableKeyFile, join(state, 'publisher.json')];
  const pem = generateKeyPairSync('ed25519').privateKey.export({ type: 'pkcs8', format: 'pem' });
  for (const secret of [...keyFiles.map((name) => readFileSync(name)), pem]) {
    const source = folderOf('with-key', { a: 'a', 'old/notes.txt': secret });
    await expect(publisher.publish(source)).rejects.toThrow('"old/notes.txt" looks like a secret key');
  }
  expect(publisher.current.count).toBe(1);
});

test('a sender refuses a folder that holds its own secret, in any form', async () => {
  folderOf('served', { a: 'a', 'secret.txt': randomBytes(32).toString('base64') });
  const { stderr } = await run(['sender', '--replica', 'served', '--secret-file', 'served/secret.txt', '--port', '0']);
  expect(stderr).toContain('served/secret.txt is a secret, and would be served');
});

test('a file past the limit is refused before any is read, and other faults name their cause', async () => {
  const large = folderOf('large', { a: 'a', z: '' });
  truncateSync(join(large, 'z'), 2 ** 26 + 1);
  const onProgress = () => expect.unreachable();
  await expect(Replica.fromFile(large, { onProgress })).rejects.toThrow('"z" is longer than the limit of 67,108,864');

  const cased = folderOf('cased', { 'A.txt': '1', 'a.txt': '2' });
  await expect(Replica.fromFile(cased, { ignoreCase: true })).rejects.toThrow('"a.txt" repeats the key of "A.txt"');
  await expect(Replica.fromFile(cased, { key: 'name' })).rejects.toThrow('the key option cannot apply');
  await expect(Replica.fromFile(folderOf('bare', { '.keep': '' }))).rejects.toThrow('has no files');
  const write = ({ phase }) => phase === 'read' && appendFileSync(join(cased, 'A.txt'), 'more');
  await expect(Replica.fromFile(cased, { onProgress: write })).rejects.toThrow('changed while it was being read');
  writeFileSync(Buffer.concat([Buffer.from(`${cased}/`), Buffer.of(0xe9)]), '');
  await expect(Replica.fromFile(cased)).rejects.toThrow('is not UTF-8');
});

test('publish watches a folder to any depth, and get writes a document as it is', async () => {
  const document = randomBytes(30_000);
  folderOf('watched', { 'sub/a.bin': document, 'sub/b': 'old' });
  const watcher = start(['publish', 'watched/', ...into('watched'), '--watch', '--json']);
  const { publisherKey } = await watcher.until(() => jsonLines(watcher.stdout)[0]);
  folderOf('watched', { 'sub/b': 'new', 'sub/c': '' });
  await watcher.printed('"count":3');
  const follower = await follow({ place: { folder: path('public/watched') }, publisherKey });
  expect(await texts(follower.newest, ['sub/b'])).toEqual(['new']);

  const main = await Replica.fromFile(path('watched'), { public: true });
  const { url } = closing(await startSender({ tables: { main }, copies: ['main'] }));
  await run(['get', 'sub/a.bin', '--sender', url, '--local-copy', '--output', 'got.bin']);
  expect(readFileSync(path('got.bin')).equals(document)).toBe(true);
});

test('a change that would double a lookup is refused by its line, until it is forced', async () => {
  await run(['publish', file('rows.csv', 'k,v\na,1\n'), '--key', 'k', ...into('rows')]);
  const lines = [{ delete: 'a' }, { set: 'b', value: '' }, { set: 'long', value: 'x'.repeat(2 ** 21) }];
  const change = [
    'publish',
    '--changes',
    file('c.jsonl', lines.map((line) => JSON.stringify(line)).join('\n')),
    ...into('rows').slice(0, -1),
  ];
  expect((await run(change)).stderr).toMatch(
    /the record at line 3, of 2,097,152 bytes, would take every lookup.*--force/,
  );
  expect((await run([...change, '--force'])).status).toBe(0);
});

test("the dry run of a folder gives each retrieval's bytes, as a lookup then moves them", async () => {
  folderOf('costed', { long: randomBytes(50_000), short: 'a' });
  const { stdout, status } = await run(['pack', 'costed', '--dry-run', '--json']);
  const { lookup, oneServer, outlier } = JSON.parse(stdout).replica;
  expect([status, outlier.file]).toEqual([0, 'long']);
  const servers = await replicaServers(await Replica.fromFile(path('costed')), { sender: { oneServer: ['main'] } });
  for (const [way, bytes] of [
    [{}, lookup.computational],
    [{ helper: undefined, oneServer: true }, oneServer.lookup],
  ]) {
    const receiver = await servers.open(way);
    const moved = () => receiver.stats.bytesSent + receiver.stats.bytesReceived;
    const before = moved();
    await receiver.lookup('short');
    expect(Math.abs(moved() - before - bytes)).toBeLessThan(1500);
  }
});
