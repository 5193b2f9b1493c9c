import { generateKey, startHelper, startSender, Table } from 'helix-ot/server';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { messageProxy } from '../support/proxies.js';
import { findProgram, lacks } from '../support/requires.js';
import { SECRET } from '../support/servers.js';
import { BIN, jsonLines, workspace } from './support.js';

const { file, run, launch } = workspace();
const HOSTILE = 'a\x1b]0;title\x07\x9b2J\r\n\u202eb';
const requests = [];
let [sender, helper] = [];

beforeAll(async () => {
  const malformed = await Table.fromRecords(['its length is spoilt']);
  malformed.bytes.fill(0xff);
  helper = await startHelper({ secret: SECRET, key: (await generateKey()).key });
  sender = await startSender({
    secret: SECRET,
    key: (await generateKey()).key,
    helper: helper.url,
    tables: {
      malformed,
      list: await Table.fromRecords(['zero', 'one', HOSTILE, Uint8Array.of(0xff, 0)]),
      map: await Table.fromEntries(Object.entries({ Tromsø: 'Norway', '007': 'Bond', empty: '' })),
    },
    authorize(request) {
      requests.push(request);
      return request.token === 'revoked' ? undefined : 'anyone';
    },
  });
});
afterAll(() => Promise.all([sender.close(), helper.close()]));

const urls = (table) => ({ HELIX_OT_SENDER: `${sender.url}/${table}`, HELIX_OT_HELPER: helper.url });
const get = (table, args, { env, input } = {}) => run(['get', ...args], { env: { ...urls(table), ...env }, input });

test('fetches one index by Helix, exactly as stored, with the token from the environment', async () => {
  const result = await get('list', [2], { env: { HELIX_OT_TOKEN: 'mine' } });
  expect(result).toMatchObject({ status: 0, stdout: `${HOSTILE}\n`, stderr: '' });
  expect(requests.at(-1)).toMatchObject({ token: 'mine', rows: 1 });
});

test('fetches indices in order over sealed links in unconditional mode, as JSON', async () => {
  const pins = ['--sender-key', sender.fingerprint, '--helper-key', helper.fingerprint];
  const flags = [...pins, '--security', 'unconditional', '--json', '--token-file', file('token', 'filed\n')];
  const { stdout } = await get('list', [3, 2, 0, ...flags]);
  expect(jsonLines(stdout)).toEqual([
    { index: 3, found: true, base64: '/wA=' },
    { index: 2, found: true, record: HOSTILE },
    { index: 0, found: true, record: 'zero' },
  ]);
  expect(stdout).toMatch(/^[ -~\n]+$/);
  expect(requests.at(-1).token).toBe('filed');
});

test('fetches keys from standard input, and tells an absent one from an empty record', async () => {
  const result = await get('map', ['--from', '-'], { input: 'Tromsø\r\nAtlantis\r\nempty\r\n007\r\n' });
  expect(result).toMatchObject({ status: 3, stdout: 'Norway\n\n\nBond\n', stderr: 'key 2 of 4 has no record\n' });
});

test('describes a table without asking for a deck', async () => {
  const before = requests.length;
  expect(JSON.parse((await get('map', ['--info', '--json'])).stdout)).toMatchObject({ kind: 'keyed', count: 3 });
  expect(requests).toHaveLength(before);
});

test.skipIf(lacks(findProgram('script'), 'script'))('a record cannot command a terminal', async () => {
  const env = { ...urls('list'), NODE: process.execPath, BIN, SHELL: '/bin/sh' };
  const { stdout } = await launch('script', ['-qec', '"$NODE" "$BIN" get 2 2>/dev/null', '/dev/null'], { env }).ended;
  expect(stdout).toBe('a\\u001b]0;title\\u0007\\u009b2J\\u000d\\u000a\\u202eb\r\n');
});

test.each([
  ['nothing to fetch', 'list', [], 2, undefined],
  ['a key for an indexed table', 'list', ['0x1'], 2, undefined],
  ['an index past the end', 'list', [4], 2, undefined],
  ['a list of keys that is not UTF-8', 'map', ['--from', file('keys', Buffer.from('Tromsø', 'latin1'))], 2, undefined],
  ['another version', 'list', [0, '--expect-version', '0'.repeat(32)], 5, 'TABLE_CHANGED'],
  ['an unknown table', 'other', [0], 6, 'NOT_FOUND'],
  ['a refused token', 'list', [0, '--token-file', file('revoked', 'revoked')], 6, 'UNAUTHORIZED'],
  ['a wrong pin', 'list', [0, '--helper-key', '0'.repeat(64)], 6, 'UNAUTHORIZED'],
  ['a malformed row', 'malformed', [0], 7, 'BAD_TABLE'],
])('%s has its exit code', async (_, table, args, expected, code) => {
  const { status, stdout, stderr } = await get(table, [...args, '--json']);
  expect([status, stdout, JSON.parse(stderr).code]).toEqual([expected, '', code]);
});

test('a row that the helper altered is not printed, and has its exit code', async () => {
  const cheat = await messageProxy(helper.url, (message, { up }) => {
    if (!up && message.type === 'data') message.bytes[0] ^= 1;
  });
  const { status, stdout, stderr } = await get('list', [0, '--helper', cheat.url, '--json']);
  expect([status, stdout, JSON.parse(stderr)]).toMatchObject([7, '', { code: 'INTEGRITY', party: 'helper' }]);
});

test('--stdin answers each line with a line, in order, and goes on after a bad one', async () => {
  const lines = ['\ufeff{"key":"Tromsø"}\r', '{"keys":["absent","007"]}', '{"key":"Secret', '', '{"index":1}', 'null'];
  lines.push(
    '{"kye":"007"}',
    '{"key":7}',
    `{"key":"${'a'.repeat(2 ** 24)}"}`,
    '{"key":"007","version":"0"}',
    '{"key":"empty"}',
  );
  const { stdout, ...rest } = await get('map', ['--stdin'], { input: lines.join('\n') });
  const refused = (code, text) => ({ error: expect.stringContaining(text), code, retryable: false });
  expect(rest).toMatchObject({ status: 0, stderr: '' });
  expect(jsonLines(stdout)).toEqual([
    { found: true, record: 'Norway' },
    { results: [{ found: false }, { found: true, record: 'Bond' }] },
    refused('TypeError', 'not JSON'),
    refused('TypeError', 'not JSON'),
    refused('TypeError', 'give "key"'),
    refused('TypeError', 'must be an object'),
    refused('TypeError', 'nearest is "key"'),
    refused('TypeError', 'key must be'),
    refused('RangeError', 'at most'),
    refused('TABLE_CHANGED', 'version'),
    { found: true, record: '' },
  ]);
  expect(stdout).not.toContain('Secret');
});

test('--stdin answers before its input ends, and gives bytes that are not text in base64', async () => {
  const running = launch(process.execPath, [BIN, 'get', '--stdin'], { env: urls('list') });
  running.child.stdin.write('{"index":3}\n');
  await running.printed('\n');
  running.child.stdin.end('{"indices":[2]}\n');
  expect(jsonLines((await running.ended).stdout)).toEqual([
    { found: true, base64: '/wA=' },
    { results: [{ found: true, record: HOSTILE }] },
  ]);
});
