// Follows docs/operate/rotation.md line by line, while receivers keep looking up.
import { execFileSync } from 'node:child_process';
import { generateKeyPairSync, randomBytes, X509Certificate } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { appendFileSync, readFileSync, renameSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import tls from 'node:tls';
import { SignJWT } from 'jose';
import { expect } from 'vitest';
import { BIN } from '../cli/support.js';
import { trust } from './nginx.js';
import { range } from './range.js';

const PAGE = readFileSync(new URL('../../docs/operate/rotation.md', import.meta.url), 'utf8');
const LOOKUPS_PER_PAGE = 40;

const linesUnder = (heading) => /```sh\n(.*?)\n```/s.exec(PAGE.split(`## ${heading}\n`)[1])[1].split('\n');

/** The files that the page names, and what the application has been given. */
export class Deployment {
  /** The processes that get the signals. */
  servers = [];
  /** Changes with each release of the application. */
  release = 0;
  flags = '--secret-file secret --key-file server.key --tls-cert chain.pem --tls-key tls.pem'.split(' ');
  senderFlags = '--jwt-public-key issuer.pem --jwt-algorithm ES256 --jwt-issuer us --jwt-audience app'.split(' ');
  #place;
  #secret = randomBytes(32).toString('hex');
  #issuer;
  #fingerprint;

  constructor(place) {
    this.#place = place;
    place.file('secret', this.#secret);
    this.#renewCertificate('');
    this.#issuer = this.#newIssuer('issuer.pem');
    this.#fingerprint = this.#shell('helix-ot keygen server.key');
    trust(place.path('authorities.pem'));
  }

  /** The options of `connect` for a page that loads now. */
  get options() {
    const token = () =>
      new SignJWT({ iss: 'us', aud: 'app', sub: 'ada' })
        .setProtectedHeader({ alg: 'ES256' })
        .setExpirationTime('1h')
        .sign(this.#issuer);
    return { token, senderKey: this.#fingerprint, helperKey: this.#fingerprint };
  }

  /** @param settle Resolves once every receiver has made a whole call under the application's newest release. */
  async rotateSecret(settle) {
    const env = { OLD: this.#secret, NEW: randomBytes(32).toString('hex') };
    for (const line of linesUnder('The shared secret')) await this.#step(line, settle, env);
    this.#secret = env.NEW;
  }

  async rotateCertificate(settle) {
    const { fingerprint256 } = this.#renewCertificate('renewed-');
    // Each certificate here is its own authority, so the servers must hear of it first.
    await this.#step('kill -HUP $PIDS', settle);
    for (const line of linesUnder('A TLS certificate')) await this.#step(line, settle);
    for (const { url } of this.servers) {
      const socket = tls.connect({ host: '127.0.0.1', port: new URL(url).port });
      await once(socket, 'secureConnect');
      expect(socket.getPeerCertificate().fingerprint256).toBe(fingerprint256);
      socket.destroy();
    }
  }

  async rotateSealingKey(settle) {
    const [make, offer, drop] = linesUnder('The key of sealed links');
    const next = this.#shell(make);
    await this.#step(offer, settle);
    this.#fingerprint = next;
    this.release++;
    await settle();
    await this.#step(drop, settle);
  }

  async rotateJwtKey(settle) {
    const [accept, drop] = linesUnder('JWT keys');
    const next = this.#newIssuer('next-issuer.pem');
    await this.#step(accept, settle);
    this.#issuer = next;
    await settle();
    await this.#step(drop, settle);
  }

  #shell(line, env) {
    const options = { cwd: this.#place.folder, env: { ...process.env, ...env, NODE: process.execPath, BIN } };
    return `${execFileSync('sh', ['-ec', line.replace(/^helix-ot/, '"$NODE" "$BIN"')], options)}`.trim();
  }

  async #step(line, settle, env) {
    const done = 'credentials reloaded';
    const reloads = this.servers.map((server) => server.awaitLog(done, server.logged(done).length));
    this.#shell(line, { ...env, PIDS: this.servers.map(({ child }) => child.pid).join(' ') });
    await Promise.all(reloads);
    await settle();
  }

  #renewCertificate(prefix) {
    const { path, certificate } = this.#place;
    const { cert, key } = certificate('made-');
    const pem = readFileSync(cert);
    appendFileSync(path('authorities.pem'), pem);
    renameSync(cert, path(`${prefix}chain.pem`));
    renameSync(key, path(`${prefix}tls.pem`));
    return new X509Certificate(pem);
  }

  #newIssuer(name) {
    const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    this.#place.file(name, publicKey.export({ type: 'spki', format: 'pem' }));
    return privateKey;
  }
}

/** Receivers that call again and again. Now and then, and at each release, a page is closed and another opens. */
export class Load {
  calls = 0;
  failures = [];
  #stopped = false;
  #finished = new EventEmitter().setMaxListeners(0);
  #loops;

  /** @param visit Opens a receiver, and returns it with a function that makes one call and checks its result. */
  constructor(deployment, { receivers, pauseMs }, visit) {
    const browse = async (i) => {
      const { release } = deployment;
      const { receiver, call } = await visit(i);
      try {
        for (let n = 0; n < LOOKUPS_PER_PAGE * (1 + i) && release === deployment.release && !this.#stopped; n++) {
          const began = performance.now();
          await call();
          this.calls++;
          this.#finished.emit('call', i, began);
          await sleep(pauseMs);
        }
      } finally {
        await receiver.close();
      }
    };
    this.#loops = range(receivers, async (i) => {
      while (!this.#stopped) {
        await browse(i).catch((error) => {
          this.failures.push(`${error.code}: ${error.message}`);
          this.#finished.emit('call', i, performance.now());
          return sleep(pauseMs);
        });
      }
    });
  }

  /** Resolves once every receiver has ended a call that began after now. It rejects if any call has failed. */
  settle = async () => {
    const [since, waiting] = [performance.now(), new Set(this.#loops.keys())];
    await new Promise((resolve) => {
      const hear = (i, began) => {
        if (began > since) waiting.delete(i);
        if (waiting.size === 0) resolve(this.#finished.off('call', hear));
      };
      this.#finished.on('call', hear);
    });
    expect(this.failures).toEqual([]);
  };

  async stop() {
    this.#stopped = true;
    await Promise.all(this.#loops);
  }
}
