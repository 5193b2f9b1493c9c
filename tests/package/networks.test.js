// The servers among the real parts of a company's network: a forward proxy, a chain of reverse proxies, and Redis Cluster.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { connect, text } from '../../dist/index.js';
import { createPolicy, Publisher } from '../../dist/server.js';
import { workspace } from '../cli/support.js';
import { NGINX, startNginx, trust } from '../support/nginx.js';
import { freePorts } from '../support/ports.js';
import { range } from '../support/range.js';
import { findProgram, lacks } from '../support/requires.js';
import { closing } from '../support/servers.js';

const place = workspace();
const { path, file, launch, serve, certificate } = place;
const [TINYPROXY, REDIS] = [findProgram('tinyproxy'), findProgram('redis-server')];

describe.skipIf(lacks(TINYPROXY, 'tinyproxy'))('behind a forward proxy', () => {
  test('a follower goes through HTTPS_PROXY, with its password, unless NO_PROXY names the host', async () => {
    const publisher = closing(await Publisher.open({ name: 'main', folder: path('public'), state: path('private') }));
    await publisher.publish([['key', 'record']]);
    const { cert, key } = certificate();
    const host = createServer({ cert: readFileSync(cert), key: readFileSync(key) }, ({ url }, response) =>
      response.end(readFileSync(path(`public${url}`))),
    );
    await once(host.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => host.close().closeAllConnections());
    const target = `127.0.0.1:${host.address().port}`;

    const [port] = await freePorts(1);
    const settings = `Listen 127.0.0.1\nPort ${port}\nTimeout 30\nLogLevel Info\nBasicAuth ada hunter2\n`;
    const proxy = launch(TINYPROXY, ['-d', '-c', file('tinyproxy.conf', settings)]);
    await proxy.printed('Accepting connections');

    async function statusWith(password, NO_PROXY = '') {
      const proxies = { HTTPS_PROXY: `http://ada:${password}@127.0.0.1:${port}`, https_proxy: undefined };
      const env = { ...proxies, NO_PROXY, no_proxy: undefined, NODE_EXTRA_CA_CERTS: cert };
      const flags = ['--follow', `https://${target}`, '--publisher-key', publisher.publisherKey];
      const helper = await serve(['helper', ...flags], { env });
      const { status } = await fetch(`${helper.url.replace('ws', 'http')}/-/ready`);
      helper.child.kill();
      expect((await helper.ended).stderr).not.toContain(password);
      return status;
    }
    expect(await statusWith('hunter2')).toBe(200);
    await proxy.printed(`CONNECT ${target}`);
    expect([await statusWith('mistyped'), await statusWith('mistyped', '127.0.0.1')]).toEqual([503, 200]);
  });
});

test.skipIf(lacks(REDIS, 'redis-server'))(
  'on Redis Cluster, every identity has its quota and its refunds',
  async () => {
    const ports = await freePorts(6);
    const nodes = range(3, (i) => `127.0.0.1:${ports[i]}`);
    for (const i of nodes.keys()) {
      const settings = `--bind 127.0.0.1 --port ${ports[i]} --cluster-port ${ports[3 + i]} --requirepass hunter2`;
      const cluster = `--cluster-enabled yes --cluster-config-file nodes-${i}.conf`;
      await launch(REDIS, [...`${settings} ${cluster}`.split(' '), '--save', '']).printed('Ready to accept');
    }
    const cli = (...args) =>
      `${execFileSync('redis-cli', args, { env: { ...process.env, REDISCLI_AUTH: 'hunter2' } })}`;
    const onEach = (...args) => range(3, (i) => cli('-h', '127.0.0.1', '-p', `${ports[i]}`, ...args));
    cli('--cluster', 'create', ...nodes, '--cluster-yes');
    await vi.waitFor(
      () =>
        expect(
          onEach('cluster', 'info')
            .join()
            .match(/state:ok/g),
        ).toHaveLength(3),
      20_000,
    );

    const policies = await Promise.all(
      range(2, (i) => createPolicy({ quota: { rows: 3, seconds: 600, redisUrl: `redis://:hunter2@${nodes[i]}` } })),
    );
    onTestFinished(() => Promise.all(policies.map((policy) => policy.close())));
    for (const address of range(30, (i) => `192.0.2.${i}`)) {
      const request = (id) => ({ id, method: 'replica', table: 'main', rows: 2 });
      const identity = await policies[0].authorize(request('a'), { address });
      await expect(policies[1].authorize(request('b'), { address })).rejects.toMatchObject({ code: 'ALLOWANCE' });
      await policies[0].settle({ ...request('a'), identity, delivered: false });
      await policies[1].authorize(request('b'), { address });
    }
    for (const keys of onEach('dbsize')) expect(Number(keys)).toBeGreaterThan(0);
  },
);

test.skipIf(lacks(NGINX, 'nginx and openssl'))('behind a CDN and nginx, each visitor has its own quota', async () => {
  const { cert, key } = certificate();
  trust(cert);
  const words = file('words.txt', 'alpha\nbeta\n');
  const flags = ['--one-server', words, '--quota', 1, '--trust-proxy', 2];
  const sender = await serve(['sender', ...flags]);
  const ports = await freePorts(3);
  // A second server in the same nginx stands for the CDN, and takes its visitor's address from the URL.
  const cdn = `server { listen 127.0.0.1:${ports[2]}; location / {
      proxy_pass https://127.0.0.1:${ports[0]}; proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade;
      proxy_set_header Connection upgrade; proxy_set_header X-Forwarded-For "forged, $arg_visitor"; } }`;
  const servers = Array(4).fill(sender);
  await startNginx(place, { servers, ports: ports.slice(0, 2), cert, key, edit: (conf) => conf + cdn });

  async function visit(visitor) {
    const url = `ws://127.0.0.1:${ports[2]}/words?visitor=${visitor}`;
    const receiver = closing(await connect({ sender: url, oneServer: true, decode: text }));
    return receiver.get(1).catch((error) => error.code);
  }
  const outcomes = [await visit('192.0.2.1'), await visit('192.0.2.2'), await visit('192.0.2.1')];
  expect(outcomes).toEqual(['beta', 'beta', 'ALLOWANCE']);
});
