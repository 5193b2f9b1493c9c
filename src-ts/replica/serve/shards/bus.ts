// The connection to NATS, and what travels on it. docs/spec/shards.md describes the messages.
import { readFileSync } from 'node:fs';
import type { ConnectionOptions, NatsConnection } from '@nats-io/transport-node';
import { readText } from '../../../files/disk.js';
import { isLoopback } from '../../../server/network.js';
import { checkKinds } from '../../../server/options.js';
import { OtError } from '../../../util/errors.js';
import { checkOptions } from '../../../util/options.js';
import type { Nats } from '../../follow/follower.js';
import type { Mode } from '../../format/shape.js';

/** A request's first byte is its mode's place here. A request of no bytes only asks whether a worker is there. */
export const MODES: readonly Mode[] = ['computational', 'unconditional'];

/** NATS gives a request to `one` of the workers that hold that shard of that version, or to `all` of them. */
export const subjectOf = (version: string, shard: number, to: 'one' | 'all'): string =>
  `helix-ot.scan.${version}.${shard}.${to}`;

/** A bus that stalls is left for another of its cluster after three of these. */
const PING_MS = 3000;
const RECONNECT_MS = 250;

function urlsOf(list: unknown): URL[] {
  const urls = typeof list === 'string' ? list.split(',').map((text) => text.trim()) : [''];
  if (urls.every((url) => /^(nats|tls):\/\/[^/]/.test(url) && URL.canParse(url)))
    return urls.map((url) => new URL(url));
  throw new TypeError('nats must be a nats: or tls: URL, or several with commas between');
}

function credentialsOf({ username, password }: URL): ConnectionOptions {
  const [user, pass] = [username, password].map(decodeURIComponent);
  return pass ? { user, pass } : { token: user || undefined };
}

/**
 * Once it has connected, the client reconnects and subscribes again by itself, for ever.
 * @throws {@link OtError} `UNREACHABLE`, or `UNAUTHORIZED` if the bus refuses the credentials.
 */
export async function connectBus(nats: Nats): Promise<NatsConnection> {
  const options = typeof nats === 'string' ? { url: nats } : nats;
  checkOptions('nats', options, 'url credsFile caFile certFile keyFile insecure');
  checkKinds(options, { booleans: 'insecure' });
  const { credsFile, caFile, certFile, keyFile, insecure } = options;
  const urls = urlsOf(options.url);
  if ((certFile === undefined) !== (keyFile === undefined))
    throw new TypeError("the bus's certFile and keyFile go together");
  const hasTls = urls.some(({ protocol }) => protocol === 'tls:') || (caFile ?? certFile) !== undefined;
  const remote = urls.find(({ hostname }) => !isLoopback(hostname));
  if (remote && !hasTls && !insecure) {
    throw new RangeError(
      `NATS at ${remote.host} is off loopback, so it needs TLS: give a tls: URL, or allow an insecure bus`,
    );
  }
  // The client would report a missing file as a failure to connect.
  for (const file of [credsFile, caFile, certFile, keyFile]) if (file !== undefined) await readText(file);

  const { connect, credsAuthenticator, AuthorizationError } = await import('@nats-io/transport-node');
  const servers = urls.map(({ host }) => host);
  return connect({
    servers,
    ...credentialsOf(urls[0]),
    ...(credsFile !== undefined && { authenticator: credsAuthenticator(() => readFileSync(credsFile)) }),
    ...(hasTls && { tls: { caFile, certFile, keyFile } }),
    // A cluster names its other members, which may be off loopback.
    ignoreClusterUpdates: !hasTls && !insecure,
    maxReconnectAttempts: -1,
    reconnectTimeWait: RECONNECT_MS,
    ignoreAuthErrorAbort: true,
    pingInterval: PING_MS,
    // The client would otherwise capture two stack traces for every request.
    noAsyncTraces: true,
  }).catch((cause) => {
    const code = cause instanceof AuthorizationError ? 'UNAUTHORIZED' : 'UNREACHABLE';
    throw new OtError(code, `cannot connect to NATS at ${servers.join(', ')}: ${cause.message}`, undefined, { cause });
  });
}

export const isUnheard = (error: unknown): boolean =>
  (error as { isNoResponders?(): boolean }).isNoResponders?.() === true;
