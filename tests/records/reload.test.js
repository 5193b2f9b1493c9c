import { appendFileSync, renameSync } from 'node:fs';
import { connect } from 'helix-ot';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, workspace } from '../cli/support.js';

const { path, file, serve } = workspace();

test('SIGHUP keeps the old table while its file is being written, and takes one that was renamed into place', async () => {
  const helper = await serve(['helper']);
  const sender = await serve(['sender', file('words.txt', 'old\n'), '--helper', helper.url]);
  async function first() {
    const receiver = await connect({ sender: sender.url, helper: helper.url });
    onTestFinished(() => receiver.close());
    return Buffer.from(await receiver.get(0)).toString();
  }

  file('words.txt', 'half');
  sender.child.kill('SIGHUP');
  await eventually(() => {
    appendFileSync(path('words.txt'), '.');
    expect(sender.logged('reload failed; the old table is still served')).toMatchObject([
      { reason: expect.stringMatching(/changed while it was being read; .* rename/) },
    ]);
  });
  expect(await first()).toBe('old');

  renameSync(file('words.new', 'new\n'), path('words.txt'));
  sender.child.kill('SIGHUP');
  await sender.awaitLog('reloaded');
  expect(await first()).toBe('new');
});
