// Peers that speak another protocol, or hold another secret.
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { Replica, startHelper } from 'helix-ot/server';
import { pino } from 'pino';
import { describe, expect, test } from 'vitest';
import { PROTOCOL_VERSION } from '../../src-ts/rpc/messages.js';
import { Secret, tagOf } from '../../src-ts/server/secret.js';
import { messageProxy } from '../support/proxies.js';
import { closing, failure, replicaServers, rowTable, SECRET, servers } from '../support/servers.js';

/** Stands between the servers, and signs one header again as a release with another protocol would. */
async function renumbering(url, header, label, protocol) {
  const proxy = createServer((incoming, response) => {
    const signed = Buffer.from(incoming.headers[header], 'base64url').subarray(0, -32);
    signed.writeUInt32LE(protocol);
    const headers = {
      [header]: Buffer.concat([signed, tagOf(new Secret(SECRET), label, signed)]).toString('base64url'),
    };
    const target = url.replace('ws', 'http') + incoming.url;
    request(target, { method: incoming.method, headers }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode)),
    ).end();
  });
  await once(closing(proxy).listen(0, '127.0.0.1'), 'listening');
  return { url: `ws://127.0.0.1:${proxy.address().port}` };
}

describe.each([
  ['an earlier', PROTOCOL_VERSION - 1, (caller) => caller],
  ['a later', PROTOCOL_VERSION + 1, (_caller, called) => called],
])('%s protocol is VERSION, and names the side to upgrade', (_, protocol, behind) => {
  const refusal = (...sides) => ({
    code: 'VERSION',
    message: expect.stringContaining(`helix-ot at the ${behind(...sides)}`),
  });

  test.each(['sender', 'helper'])('from a receiver to the %s', async (party) => {
    const running = await servers((await rowTable(4)).table);
    // An empty hello in the URL makes the server wait for the one on the link.
    const proxy = await messageProxy(`${running[party].url}/?hello=&ignored=`, (message) => {
      if (message.type === 'hello') message.version = protocol;
    });
    expect(await failure(running.open({ [party]: proxy.url }))).toMatchObject({
      ...refusal('client', 'server'),
      party,
    });
  });

  test('from a sender to its helper', async () => {
    const between = (url) => renumbering(url, 'helix-deck', 'lookup1/offer', protocol);
    const { open } = await servers((await rowTable(4)).table, { between });
    expect(await failure((await open()).get(1))).toMatchObject(refusal('sender', 'helper'));
  });

  test('from a helper to the sender that it follows', async () => {
    const { sender } = await replicaServers(await Replica.fromEntries(new Map([['a', 'b']])));
    const { url } = await renumbering(sender.url, 'helix-follow', 'replica1/follow', protocol);
    const lines = [];
    closing(
      await startHelper({ secret: SECRET, follow: [url], logger: pino({}, { write: (line) => lines.push(line) }) }),
    );
    expect(lines.join()).toContain(`helix-ot at the ${behind('helper', 'sender')}`);
  });
});
