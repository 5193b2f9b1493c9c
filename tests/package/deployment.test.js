// The files for a first deployment, as far as they can be run with no container engine, cluster or init system.
import { copyFileSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, inject, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { connect, text } from '../../dist/index.js';
import { Publisher } from '../../dist/server.js';
import { BIN, jsonLines, workspace } from '../cli/support.js';
import { freePorts } from '../support/ports.js';
import { findProgram, lacks } from '../support/requires.js';
import { closing, SECRET } from '../support/servers.js';
import { run } from './processes.js';

const { folder, path, file, launch } = workspace();
const shipped = (name) => readFileSync(new URL(`../../docs/operate/${name}`, import.meta.url), 'utf8');
const [ANALYZE, REDIS] = [findProgram('systemd-analyze'), findProgram('redis-server')];

/** Starts a server that was given `--json`, and resolves once it listens. */
async function listening([program, ...args], options) {
  const server = launch(program, args, options);
  return Object.assign(server, await server.until(() => jsonLines(server.stdout)[0]));
}

file('words.txt', 'alpha\nbeta\n');
file('sender.json', JSON.stringify({ replica: 'words.txt', copies: true, quota: 300, port: 0, json: true }));
const word = async ({ url }) => closing(await connect({ sender: url, localCopy: true, decode: text })).get(1);

test("the Dockerfile's install gives a command that serves, with native code and its quota on the volume", async () => {
  const dockerfile = shipped('Dockerfile');
  mkdirSync(path('opt/helix-ot'), { recursive: true });
  copyFileSync(inject('packed').tarball, path('opt/helix-ot/helix-ot-0.tgz'));
  // The line's second command has a test of its own, in build-native.test.js.
  await run(path('opt/helix-ot'), ['sh', '-ec', /^RUN (npm .*) && \S+ build-native$/m.exec(dockerfile)[1]]);

  const [entry] = JSON.parse(/^ENTRYPOINT (.*)$/m.exec(dockerfile)[1]);
  const env = { XDG_STATE_HOME: join(folder, /^ENV XDG_STATE_HOME=(.*)$/m.exec(dockerfile)[1]) };
  const sender = await listening([join(folder, entry), 'sender', '--config', 'sender.json'], { env });
  expect(await word(sender)).toBe('beta');
  expect(sender.backend).not.toMatch(/wasm|js/);
  expect(sender.quotaFile).toContain(join(folder, /^VOLUME (.*)$/m.exec(dockerfile)[1]));
  expect(dockerfile).toMatch(/^USER [1-9]/m);
});

test.skipIf(lacks(ANALYZE, 'systemd-analyze'))(
  'the systemd unit is sound, and its commands serve and reload',
  async () => {
    const unit = shipped('helix-ot@.service');
    const verified = await run(folder, [ANALYZE, 'verify', '--man=no', file('helix-ot@sender.service', unit)]);
    expect(verified.stderr).not.toContain('helix-ot');

    mkdirSync(path('bin'));
    symlinkSync(join(inject('packed').app, 'node_modules/.bin/helix-ot'), path('bin/helix-ot'));
    const command = (name) => new RegExp(`^${name}=(.*)$`, 'm').exec(unit)[1].replaceAll('%i', 'sender');
    const env = { PATH: path('bin') + delimiter + process.env.PATH };
    const sender = await listening(command('ExecStart').split(' '), { env });
    await run(folder, ['sh', '-c', command('ExecReload')], { MAINPID: `${sender.child.pid}` });
    await sender.printed('credentials reloaded');
    expect(await word(sender)).toBe('beta');
  },
);

test.skipIf(lacks(REDIS, 'redis-server'))("the manifests' pods start, pass their probes and answer", async () => {
  const [redisPort] = await freePorts(1);
  await launch(REDIS, ['--bind', '127.0.0.1', '--port', `${redisPort}`, '--save', '']).printed('Ready to accept');
  const publisher = closing(await Publisher.open({ name: 'words', folder: path('public'), state: path('private') }));
  await publisher.publish([['helix', 'a spiral']]);
  const secrets = {
    secret: SECRET,
    'redis-url': `redis://127.0.0.1:${redisPort}`,
    'table-keys.json': readFileSync(publisher.tableKeyFile),
  };

  const manifests = shipped('kubernetes.yaml');
  const objects = parseAllDocuments(manifests).map((document) => document.toJS());
  const workDir = /^WORKDIR (.*)$/m.exec(shipped('Dockerfile').split('FROM').at(-1))[1];
  async function startPod(role) {
    const find = (kind, name) => objects.find((object) => object.kind === kind && object.metadata.name === name);
    const pod = find('Deployment', `helix-ot-${role}`).spec.template.spec;
    const [container] = pod.containers;
    expect(pod.securityContext.runAsNonRoot).toBe(true);
    for (const { name, mountPath } of container.volumeMounts) {
      const { configMap, secret } = pod.volumes.find((volume) => volume.name === name);
      const created = secret && new RegExp(`generic ${secret.secretName} (.*)`).exec(manifests)[1];
      const given = (created?.match(/(?<==)\S+/g) ?? []).map((key) => [key, secrets[key]]);
      mkdirSync(path(role + mountPath), { recursive: true });
      for (const [key, value] of configMap ? Object.entries(find('ConfigMap', configMap.name).data) : given) {
        file(`${role}${mountPath}/${key}`, value);
      }
    }
    const settings = JSON.parse(find('ConfigMap', `helix-ot-${role}`).data[`${role}.json`]);
    expect(container.ports).toEqual([{ name: 'http', containerPort: settings.port }]);

    const ours = [
      '--follow',
      path('public'),
      '--publisher-key',
      publisher.publisherKey,
      '--host',
      '127.0.0.1',
      '-p',
      '0',
    ];
    const options = { cwd: path(role + workDir), env: { HELIX_OT_SECRET: undefined } };
    const { url } = await listening([process.execPath, BIN, ...container.args, ...ours, '--json'], options);
    for (const { httpGet } of [container.startupProbe, container.livenessProbe, container.readinessProbe]) {
      expect([httpGet.port, (await fetch(url.replace('ws', 'http') + httpGet.path)).status]).toEqual(['http', 200]);
    }
    return url;
  }
  const [sender, helper] = await Promise.all(['sender', 'helper'].map(startPod));
  expect(await closing(await connect({ sender, helper, decode: text })).lookup('helix')).toBe('a spiral');
});
