// The flags that the sender and the helper share.
import { createSecureContext } from 'node:tls';
import { type Command, Option } from 'commander';
import { SERVER_LIMITS } from '../server/defaults.js';
import type { ServerOptions } from '../server/options.js';
import { DEFAULT_TIMEOUT_MS } from '../util/deadline.js';
import { UsageError } from './failure.js';
import { readSecret, readText } from './secrets.js';
import { COUNT, DURATION, measured, PORT } from './units.js';

export interface ServerFlags {
  host: string;
  port: number;
  path?: string;
  tlsCert?: string;
  tlsKey?: string;
  origin?: string[];
  trustProxy?: boolean;
  secretFile?: string;
  keyFile?: string;
  maxConnections: number;
  maxConnectionsPerAddress: number;
  timeout: number;
  idle: number;
  drain: number;
  metricsPort?: number;
  metricsHost?: string;
  logLevel: string;
  json?: boolean;
}

export const repeatable = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Adds the shared flags. "Limits" is the last group in the help, so flags that the caller adds next appear under it. */
export function addServerOptions(command: Command, defaultPort: number): Command {
  const { maxConnections, maxConnectionsPerAddress, timeoutMs, idleMs } = SERVER_LIMITS;
  return command
    .optionsGroup('Listening:')
    .option('--host <address>', 'where to listen; 0.0.0.0 or :: is everywhere', '127.0.0.1')
    .addOption(measured('-p, --port', PORT, '0 picks a free one', defaultPort))
    .option('--path <path>', 'answer only under this path, such as /lookup')
    .option('--tls-cert <file>', 'a PEM certificate chain, to serve wss:')
    .option('--tls-key <file>', "the certificate's PEM key")
    .option('--origin <origin>', 'admit only pages from this origin; may be repeated', repeatable)
    .option('--trust-proxy', "take a client's address from the last entry of X-Forwarded-For")
    .optionsGroup('Secrets:')
    .option('--secret-file <file>', 'the secret that the sender and the helper share (or HELIX_OT_SECRET)')
    .option('--key-file <file>', 'a key from "keygen", for sealed links (or HELIX_OT_KEY)')
    .optionsGroup('Operating:')
    .option('--json', 'once listening, print one line of JSON with the url and backend')
    .addOption(
      new Option('--log-level <level>', 'of the JSON log on standard error')
        .choices(['info', 'warn', 'error', 'silent'])
        .default('info'),
    )
    .addOption(measured('--metrics-port', PORT, 'serve Prometheus metrics at /metrics on this port'))
    .option('--metrics-host <address>', 'where to serve them (default: 127.0.0.1)')
    .addOption(measured('--drain', DURATION, 'how long work may go on after SIGTERM', DEFAULT_TIMEOUT_MS))
    .optionsGroup('Limits:')
    .addOption(measured('--max-connections', COUNT, 'WebSockets in all', maxConnections))
    .addOption(measured('--max-connections-per-address', COUNT, 'and from one address', maxConnectionsPerAddress))
    .addOption(measured('--timeout', DURATION, 'the longest silence to wait through', timeoutMs))
    .addOption(measured('--idle', DURATION, 'close a link that has had no deck for this long', idleMs));
}

async function tlsOf({ tlsCert: certFile, tlsKey: keyFile }: ServerFlags): Promise<ServerOptions['tls']> {
  if (certFile === undefined && keyFile === undefined) return undefined;
  if (certFile === undefined || keyFile === undefined) throw new UsageError('--tls-cert and --tls-key go together');
  const [cert, key] = [await readText(certFile), await readText(keyFile)];
  try {
    if (!cert || !key) throw new Error('a file is empty');
    createSecureContext({ cert, key });
  } catch (error) {
    const { message, reason = message } = error as Error & { reason?: string };
    throw new UsageError(`${certFile} and ${keyFile} are not a PEM certificate and its key: ${reason}`);
  }
  return { certFile, keyFile };
}

/** For a helper, and for a sender that has one. */
export function requireSecret({ secret }: ServerOptions): string | readonly string[] {
  if (secret !== undefined) return secret;
  throw new UsageError(
    'the sender and the helper need a shared secret: set HELIX_OT_SECRET or give --secret-file; ' +
      '"openssl rand -hex 32" makes one',
  );
}

export async function serverOptionsOf(flags: ServerFlags): Promise<ServerOptions> {
  const { host, port, path, trustProxy, maxConnections, maxConnectionsPerAddress } = flags;
  const { metricsPort, metricsHost } = flags;
  if (metricsHost !== undefined && metricsPort === undefined) {
    throw new UsageError('--metrics-host needs --metrics-port');
  }
  // Node would take an empty host, as from an unset shell variable, for every address.
  if (host === '' || metricsHost === '') throw new UsageError('a host must not be empty');
  return {
    secret: await readSecret(flags.secretFile, 'HELIX_OT_SECRET'),
    key: await readSecret(flags.keyFile, 'HELIX_OT_KEY'),
    host,
    port,
    path,
    tls: await tlsOf(flags),
    origins: flags.origin,
    trustProxy,
    maxConnections,
    maxConnectionsPerAddress,
    timeoutMs: flags.timeout,
    idleMs: flags.idle,
    metrics: metricsPort === undefined ? undefined : { port: metricsPort, host: metricsHost },
  };
}
