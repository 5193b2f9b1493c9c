import { connect, text } from 'helix-ot';
import { expect, test } from 'vitest';
import { closing, failure } from '../support/servers.js';
import { workspace } from './support.js';

const { file, run, serve } = workspace();
file('words.csv', 'word,meaning\nhelix,a spiral\n');
const config = (settings) => file('config.json', typeof settings === 'string' ? settings : JSON.stringify(settings));

test('a config file gives files and every kind of flag, and a typed flag wins', async () => {
  const settings = { files: ['words.csv'], replica: true, key: 'word', value: 'meaning', 'ignore-case': true };
  const more = { copies: true, compress: false, quota: 300, 'trust-proxy': ['10.0.0.0/8', '::1'], path: '/ignored' };
  const { url } = await serve(['sender', '--config', config({ ...settings, ...more, port: 1 }), '--path', '/ot']);
  expect(url).toMatch(/\/ot$/);
  const receiver = closing(await connect({ sender: url, localCopy: true, decode: text }));
  expect(await receiver.lookupMany(Array(299).fill('HELIX'), { padTo: 300 })).toEqual(Array(299).fill('a spiral'));
  expect(await failure(receiver.lookup('other'))).toMatchObject({ code: 'ALLOWANCE' });
});

test('a config file gives flags that are required', async () => {
  const settings = { files: 'words.csv', key: 'word', value: false, name: 'words', to: 'public', state: 'private' };
  expect(await run(['publish', `--config=${config(`\ufeff${JSON.stringify(settings)}`)}`])).toMatchObject({
    status: 0,
  });
});

test.each([
  [{ qouta: 5 }, /no option "qouta". The nearest is "quota"/],
  [{ open: 'false' }, /"open" must be true or false/],
  [{ quota: null }, /"quota" must be text or a number/],
  [{ host: ['::1', '::'] }, /not a list/],
  [{ timeout: 30 }, /with its unit/],
  [{ 'quota-period': '1d' }, /--quota-period needs --quota/],
  [{ config: 'other.json' }, /no option "config"/],
  ['hunter2', /^(?!.*hunter2).*is not JSON/],
  [[], /must be an object/],
])('the config %j is refused', async (settings, why) => {
  const { status, stderr } = await run(['sender', '--replica', 'words.csv', '--config', config(settings)]);
  expect([status, stderr]).toEqual([2, expect.stringMatching(why)]);
});
