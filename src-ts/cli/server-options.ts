// The flags that the sender and the helper share.
import { isIP } from 'node:net';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Secrets } from '../server/credentials.js';
import { SERVER_LIMITS } from '../server/defaults.js';
import type { TrustProxy } from '../server/network.js';
import type { ServerOptions } from '../server/options.js';
import { DEFAULT_TIMEOUT_MS } from '../util/deadline.js';
import { UsageError } from './failure.js';
import { readSecrets } from './secrets.js';
import { COUNT, DURATION, measured, PORT } from './units.js';

export interface ServerFlags {
  host: string;
  port: number;
  path?: string;
  tlsCert?: string;
  tlsKey?: string;
  origin?: string[];
  trustProxy?: TrustProxy;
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

function addProxy(value: string, earlier: TrustProxy | undefined): TrustProxy {
  if (/^\d+$/.test(value) && earlier === undefined) return Number(value);
  const ranges = value.split(',').map((range) => range.trim());
  if (typeof earlier !== 'number' && ranges.every((range) => isIP(range.split('/')[0]))) {
    return [...(Array.isArray(earlier) ? earlier : []), ...ranges];
  }
  throw new InvalidArgumentError('Give one number of hops, or ranges such as 10.0.0.0/8. Files go before this flag.');
}

/** Whether a flag was typed or is in the config file, and so does not merely have its default. */
export const isSet = (command: Command, option: Option): boolean =>
  command.getOptionValueSource(option.attributeName()) === 'cli';

/**
 * Refuses a flag that cannot apply because another is missing.
 * @param needs For each flag, or flags joined by " or ", those that depend on it, with spaces between them.
 */
export function refuseIdleFlags(command: Command, needs: Record<string, string>): Command {
  const isGiven = (flag: string): boolean =>
    command.options.some((option) => option.long === flag && isSet(command, option));
  return command.hook('preAction', () => {
    for (const [needed, flags] of Object.entries(needs)) {
      const idle = needed.split(' or ').some(isGiven) ? undefined : flags.split(' ').find(isGiven);
      if (idle) throw new UsageError(`${idle} needs ${needed}`);
    }
  });
}

/** Adds the shared flags. "Limits" is the last group in the help, so flags that the caller adds next appear under it. */
export function addServerOptions(command: Command, defaultPort: number): Command {
  const { maxConnections, maxConnectionsPerAddress, timeoutMs, idleMs } = SERVER_LIMITS;
  return refuseIdleFlags(command, { '--metrics-port': '--metrics-host' })
    .optionsGroup('Listening:')
    .option('--host <address>', 'where to listen; 0.0.0.0 or :: is everywhere', '127.0.0.1')
    .addOption(measured('-p, --port', PORT, '0 picks a free one', defaultPort))
    .option('--path <path>', 'answer only under this path, such as /lookup')
    .option('--tls-cert <file>', 'a PEM certificate chain, to serve wss:')
    .option('--tls-key <file>', "the certificate's PEM key")
    .option('--origin <origin>', 'admit only pages from this origin; may be repeated', repeatable)
    .option(
      '--trust-proxy [hops-or-range]',
      'believe X-Forwarded-For through this many proxies (alone: 1), or from this address or range; may be repeated',
      addProxy,
    )
    .optionsGroup(
      'Secrets (one on each line, of which the first is used and all are accepted; SIGHUP reads them again):',
    )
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
    .addOption(measured('--idle', DURATION, 'close a link that has had no call for this long', idleMs));
}

function tlsOf({ tlsCert: certFile, tlsKey: keyFile }: ServerFlags): ServerOptions['tls'] {
  if (certFile === undefined && keyFile === undefined) return undefined;
  if (certFile === undefined || keyFile === undefined) throw new UsageError('--tls-cert and --tls-key go together');
  return { certFile, keyFile };
}

export const secretsOf = async ({ secretFile, keyFile }: ServerFlags): Promise<Secrets> => ({
  secret: await readSecrets(secretFile, 'HELIX_OT_SECRET'),
  key: await readSecrets(keyFile, 'HELIX_OT_KEY'),
});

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
  return {
    ...(await secretsOf(flags)),
    host,
    port,
    path,
    tls: tlsOf(flags),
    origins: flags.origin,
    trustProxy,
    maxConnections,
    maxConnectionsPerAddress,
    timeoutMs: flags.timeout,
    idleMs: flags.idle,
    metrics: metricsPort === undefined ? undefined : { port: metricsPort, host: metricsHost },
  };
}
