// All that a server can rotate while it runs: the shared secret, the keys of sealed links, and certificates.
import { X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { readText } from '../files/disk.js';
import { listOf } from '../util/arguments.js';
import { loadKeys, type ServerKeys } from './keys.js';
import { Secret } from './secret.js';
import type { ServerAddress } from './server-address.js';

export interface Secrets {
  /**
   * Shared by the sender and its helper, and needed only with one. At least 32 bytes, drawn at random. Of a list, the first
   * is used, and all are accepted.
   */
  secret?: string | readonly string[];
  /** A secret key from `generateKey`, for receivers that pin its fingerprint. With a list, they may pin any. */
  key?: string | readonly string[];
}

export interface TlsFiles {
  certFile: string;
  keyFile: string;
}

async function readTls({ certFile, keyFile }: TlsFiles): Promise<{ cert: string; key: string }> {
  const pem = { cert: await readText(certFile), key: await readText(keyFile) };
  try {
    if (!pem.cert || !pem.key) throw new Error('a file is empty');
    createSecureContext(pem);
  } catch (error) {
    const { message, reason = message } = error as Error & { reason?: string };
    throw new TypeError(`${certFile} and ${keyFile} are not a PEM certificate and its key: ${reason}`);
  }
  return pem;
}

async function readAuthorities(file: string): Promise<string> {
  const pem = await readText(file);
  try {
    new X509Certificate(pem);
  } catch {
    throw new TypeError(`${file} holds no PEM certificate`);
  }
  return pem;
}

export class Credentials {
  readonly secret = new Secret();
  keys: ServerKeys | undefined;
  tls: { cert: string; key: string } | undefined;
  readonly #tlsFiles: TlsFiles | undefined;
  readonly #peers: readonly ServerAddress[];

  /** @param peers The servers that this one calls. `load` fills in their `ca`. */
  constructor(tlsFiles: TlsFiles | undefined, peers: readonly ServerAddress[]) {
    this.#tlsFiles = tlsFiles;
    this.#peers = peers;
  }

  /** Reads the files, and takes the secrets that are given. If it throws, nothing has changed. */
  async load({ secret, key }: Secrets): Promise<void> {
    const keys = key === undefined ? this.keys : await loadKeys(listOf('key', key));
    const tls = this.#tlsFiles && (await readTls(this.#tlsFiles));
    const authorities = await Promise.all(
      this.#peers.map(({ caFile }) => (caFile === undefined ? undefined : readAuthorities(caFile))),
    );
    if (secret !== undefined) this.secret.replace(secret);
    this.keys = keys;
    this.tls = tls;
    for (const [i, peer] of this.#peers.entries()) peer.ca = authorities[i];
  }
}
