// A server's life as a process: its log, the line that says it is listening, and its signals.
import type { Logger } from 'pino';
import type { ServerRole } from '../rpc/messages.js';
import type { Secrets } from '../server/credentials.js';
import type { Server, ServerOptions } from '../server/options.js';
import { type ServerFlags, secretsOf, serverOptionsOf } from './server-options.js';
import { report } from './terminal.js';

export interface Started {
  server: Server;
  /** More to announce once the server is listening: `details` with --json, and `lines` without. */
  details?: object;
  lines?: string[];
  /** Checks the secrets that SIGHUP has read, and takes up any others, before the server does. */
  rotate?(secrets: Secrets): Promise<void>;
  /** The rest of the answer to SIGHUP. It logs its own failures. */
  reload?(): Promise<void>;
  /** Runs once the server has closed. */
  close?(): unknown;
}

/** A forked server exits when its IPC channel closes, so that it never outlives its parent. */
export function exitWithParent(): void {
  if (!process.send) return;
  if (!process.connected) process.exit(0);
  process.on('disconnect', () => process.exit(0));
}

async function reloadAll({ server, rotate, reload }: Started, flags: ServerFlags, logger: Logger): Promise<void> {
  try {
    const secrets = await secretsOf(flags);
    await rotate?.(secrets);
    await server.reload(secrets);
    const counts = { secrets: secrets.secret?.length, keys: secrets.key?.length };
    logger.info({ ...counts, fingerprint: server.fingerprint }, 'credentials reloaded');
  } catch (error) {
    logger.error({ reason: (error as Error).message }, 'reload failed; the old credentials are still used');
  }
  await reload?.();
}

/** Reloads one at a time. Signals that come meanwhile, or before the server is up, make one more reload. */
function reloadOnHangup(starting: Promise<Started>, reload: (started: Started) => Promise<void>): void {
  let last: Promise<unknown> = starting.catch(() => {});
  let queued = false;
  process.on('SIGHUP', () => {
    if (queued) return;
    queued = true;
    last = last.then(() => {
      queued = false;
      return starting.then(reload, () => {});
    });
  });
}

/** Resolves once the server has closed. The first signal drains it, and the second closes it at once. */
function closeOnSignal(server: Server, drainMs: number, logger: Logger): Promise<void> {
  return new Promise((closed) => {
    let draining = false;
    const stop = (signal: NodeJS.Signals): void => {
      logger.info({ signal }, draining ? 'closing' : 'draining');
      (draining ? server.close() : server.drain(drainMs)).then(closed);
      draining = true;
    };
    process.on('SIGINT', stop).on('SIGTERM', stop);
  });
}

export async function loggerAt(level: string): Promise<Logger> {
  const [{ stdTimeFunctions }, { boundedLogger }] = await Promise.all([import('pino'), import('../server/log.js')]);
  return boundedLogger({
    level,
    timestamp: stdTimeFunctions.isoTime,
    formatters: { level: (name) => ({ level: name }) },
  });
}

/** Starts a server, and ends the process when it has closed. */
export async function runServer(
  role: ServerRole,
  flags: ServerFlags,
  start: (options: ServerOptions, logger: Logger) => Promise<Started>,
): Promise<never> {
  exitWithParent();
  const root = await loggerAt(flags.logLevel);
  const logger = root.child({ role });
  const starting = serverOptionsOf(flags).then((options) => start({ ...options, logger: root }, logger));
  reloadOnHangup(starting, (started) => reloadAll(started, flags, logger));

  const { server, details, lines = [], close } = await starting;
  const closed = closeOnSignal(server, flags.drain, logger);
  const { url, backend, fingerprint, metricsUrl } = server;
  const facts = { url, backend, fingerprint, metricsUrl, ...details };
  logger.info(facts, 'listening');
  await report(flags.json, { role, ...facts }, [
    `The ${role} is listening at ${url}, on the ${backend} back end.`,
    ...lines,
    ...(fingerprint ? [`Its fingerprint is ${fingerprint}`] : []),
    ...(metricsUrl ? [`Its metrics are at ${metricsUrl}`] : []),
  ]).catch(() => {}); // The server keeps running even if its standard output is closed.

  await closed;
  await close?.();
  logger.info('closed');
  process.exit(0);
}
