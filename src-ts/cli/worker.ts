// The `worker` command: one shard of a published table, scanned for a sender or a helper over NATS.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { Command } from 'commander';
import { MAX_SHARDS } from '../replica/format/shape.js';
import { listen, originOf } from '../server/listen.js';
import { exitWithParent, loggerAt } from './daemon.js';
import { UsageError } from './failure.js';
import { addFollowOptions, type FollowFlags, publishedOf } from './follow-options.js';
import { refuseIdleFlags } from './server-options.js';
import { examples, report } from './terminal.js';
import { formatBytes, measured, PORT, wholeNumber } from './units.js';

interface WorkerFlags extends FollowFlags {
  shard: number;
  threads?: number;
  port?: number;
  host?: string;
  json?: boolean;
}

/** The port opens only once the shard is held, so an answer is all that a probe needs. */
async function serveProbes({ port, host }: WorkerFlags): Promise<string> {
  const server = createServer(({ url }, response) => {
    const isProbe = url === '/-/ready' || url === '/-/health';
    response.writeHead(isProbe ? 200 : 404, { 'cache-control': 'no-store' }).end(isProbe ? 'ok\n' : '');
  });
  await listen(server, port, host);
  return originOf(server, 'http');
}

async function work(flags: WorkerFlags): Promise<never> {
  const { shard, threads, poll: pollMs } = flags;
  const [source, ...others] = publishedOf(flags.follow ?? [], flags);
  if (!source?.nats || others.length > 0) throw new UsageError('a worker needs --nats, and one --follow');
  exitWithParent();
  // It has nothing to reload: its files are read again at each poll or connection.
  process.on('SIGHUP', () => {});
  const logger = (await loggerAt('info')).child({ role: 'worker', shard });
  const { startWorker } = await import('../replica/serve/shards/worker.js');
  const onWarning = (message: string): void => logger.warn(message);
  const worker = await startWorker({ ...source, nats: source.nats, shard, threads, pollMs, onWarning });
  const stopped = Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));
  const { version, bytes } = worker;
  const url = flags.port === undefined ? undefined : await serveProbes(flags);
  await report(flags.json, { role: 'worker', shard, version, bytes, url }, [
    `The worker serves shard ${shard}, of ${formatBytes(bytes)}, from version ${version}.`,
  ]).catch(() => {}); // It keeps running even if its standard output is closed.

  await stopped;
  await worker.close();
  process.exit(0);
}

export function addWorker(program: Command): void {
  const command = program
    .command('worker')
    .summary('hold one shard of a published table, for a sender or a helper')
    .description(
      'Hold one shard of a published table, and scan it for the server on a NATS bus. The sender and the helper ' +
        'each need workers and a bus of their own, since the shares of both give a lookup away.',
    )
    .addOption(measured('--shard', wholeNumber(0, MAX_SHARDS - 1), 'which one, counting from 0').makeOptionMandatory())
    .addOption(measured('--threads', wholeNumber(1, 1024), 'threads that scan (default: one less than the cores)'))
    .addOption(measured('--port', PORT, 'answer /-/ready and /-/health on this port, once the shard is held'))
    .option('--host <address>', 'where to answer them (default: 127.0.0.1)')
    .option('--json', 'once serving, print one line of JSON');
  addFollowOptions(refuseIdleFlags(command, { '--port': '--host' }), 'the published folder, or its URL')
    .addHelpText(
      'after',
      examples('helix-ot worker --nats tls://bus.example --follow public/prices --publisher-key KEY --shard 3'),
    )
    .action(work);
}
