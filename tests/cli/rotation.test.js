import { readFileSync } from 'node:fs';
import { connect, text } from 'helix-ot';
import { expect, onTestFinished, test } from 'vitest';
import { UrlSource } from '../../src-ts/replica/follow/http.js';
import { FOLLOW_HEADER, signFollow } from '../../src-ts/replica/serve/follow-header.js';
import { Secret } from '../../src-ts/server/secret.js';
import { freePorts } from '../support/ports.js';
import { findProgram, lacks } from '../support/requires.js';
import { Deployment, Load } from '../support/rotation.js';
import { closing, failure } from '../support/servers.js';
import { workspace } from './support.js';

const place = workspace();
const { file, path, serve } = place;

test.skipIf(lacks(findProgram('openssl'), 'openssl'))(
  'each rotation of the manual fails no lookup, on a deck or a replica, and the old values stop working',
  async () => {
    const deployment = new Deployment(place);
    const [port] = await freePorts(1);
    const words = file('words.txt', 'alpha\nbeta\ngamma\n');
    const sender = await serve([
      ...['sender', `deck=${words}`, '--replica', `replica=${words}`, ...deployment.flags, ...deployment.senderFlags],
      ...['--helper', `wss://127.0.0.1:${port}`, '--helper-ca', 'authorities.pem'],
    ]);
    const follow = ['--follow', sender.url, '--sender-ca', 'authorities.pem', '--poll', '50ms'];
    const helper = await serve(['helper', '--port', port, ...deployment.flags, ...follow]);
    deployment.servers = [sender, helper];

    const open = (table, options) =>
      connect({
        sender: `${sender.url}/${table}`,
        helper: helper.url,
        decode: text,
        ...deployment.options,
        ...options,
      });
    const load = new Load(deployment, { receivers: 4, pauseMs: 10 }, async (i) => {
      const receiver = await open(i % 2 ? 'deck' : 'replica');
      return { receiver, call: async () => expect(await receiver.get(1)).toBe('beta') };
    });
    onTestFinished(() => load.stop());
    const { senderKey, token } = deployment.options;
    const [oldSecret, oldToken] = [new Secret(readFileSync(path('secret'), 'utf8')), await token()];

    await deployment.rotateSecret(load.settle);
    await deployment.rotateCertificate(load.settle);
    await deployment.rotateSealingKey(load.settle);
    await deployment.rotateJwtKey(load.settle);

    // A bad file changes nothing.
    file('secret', 'too short');
    file('chain.pem', 'half a certif');
    for (const { child } of deployment.servers) child.kill('SIGHUP');
    for (const server of deployment.servers) await server.awaitLog('reload failed; the old credentials are still used');
    deployment.release++;
    await load.settle();

    expect(await failure(open('deck', { senderKey }))).toMatchObject({ code: 'UNAUTHORIZED' });
    const either = closing(
      await open('deck', { senderKey: [senderKey, deployment.options.senderKey], token: oldToken }),
    );
    await expect(either.get(1)).rejects.toThrow('the token is not valid');
    const list = new UrlSource(new URL(`${sender.url.replace('ws', 'http')}/-/replica`), {
      headers: { [FOLLOW_HEADER]: signFollow(oldSecret, Date.now()) },
    });
    expect(await failure(list.read('tables.json', 100))).toMatchObject({ code: 'UNAUTHORIZED' });
    expect(helper.logged('kept the last good version')).toEqual([]);
  },
);
