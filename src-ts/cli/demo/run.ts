// The demo's own process: it serves the pages, and keeps a helper and a sender alive for as long as it lives.
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import type { Command } from 'commander';
import { figure } from '../../records/limits.js';
import { toHex } from '../../util/bytes.js';
import { randomBytes } from '../../util/random.js';
import { UsageError } from '../failure.js';
import { FILE_GROUP } from '../table-options.js';
import { report } from '../terminal.js';
import type { ChildConfig, Ready } from './child.js';
import type { DemoFlags } from './flags.js';
import { listenForPages } from './pages.js';
import { findWordNet, readNotice } from './wordnet.js';

/** Thrown to end the demo with this exit status and no message. */
class Stop {
  constructor(readonly status: number) {}
}

/** The two servers. `ended` rejects when either ends, or on a signal. */
class Children {
  readonly ended: Promise<never>;
  readonly #all: ChildProcess[] = [];
  #end!: (reason: unknown) => void;

  constructor() {
    this.ended = new Promise((_, reject) => {
      this.#end = reject;
    });
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => this.#end(new Stop(0)));
  }

  /** The config goes over IPC, so that the secret is in no process's arguments or environment. */
  start<O extends ChildConfig>(config: O): Promise<Ready[O['role']] & { pid?: number }> {
    const child = fork(new URL('child.js', import.meta.url), [config.role]);
    let ready = false;
    this.#all.push(child);
    child.on('error', this.#end).on('exit', (status, signal) => {
      // Ctrl-C may reach a child before this process. A child that fails to start has printed its own error.
      if (signal === 'SIGINT') this.#end(new Stop(0));
      else if (status && !ready) this.#end(new Stop(status));
      else this.#end(new Error(`the ${config.role} ended (${signal ?? `status ${status}`}), so the demo has stopped`));
    });
    child.send(config, () => {}); // Sending fails only if the child has gone, which `exit` reports.
    const started = new Promise<Ready[O['role']]>((resolve) => child.once('message', resolve)).then((facts) => {
      ready = true;
      return { ...facts, pid: child.pid };
    });
    return Promise.race([started, this.ended]);
  }

  async stop(): Promise<void> {
    await Promise.all(this.#all.map((child) => child.kill('SIGKILL') && once(child, 'exit')));
  }
}

/** Without a file, a flag that says how to read one would be silently ignored. */
function refuseFileFlags(command: Command): void {
  const given = command.options.find(
    (option) =>
      option.helpGroupHeading === FILE_GROUP && command.getOptionValueSource(option.attributeName()) === 'cli',
  );
  if (given) throw new UsageError(`${given.long} needs a file, as in "helix-ot demo words.csv --key word"`);
}

export async function runDemo(file: string | undefined, flags: DemoFlags, command: Command): Promise<void> {
  if (file === undefined) refuseFileFlags(command);
  const source = file === undefined ? { wordNet: findWordNet() } : { file };
  const notice = source.wordNet === undefined ? undefined : await readNotice(source.wordNet);
  const pages = await listenForPages(flags.port);
  const children = new Children();
  try {
    if (notice && !flags.json) process.stderr.write("Building WordNet's tables...\n");
    const common = { secret: toHex(randomBytes(32)), origins: pages.origins, flags };
    const helper = await children.start({ ...common, role: 'helper' });
    const { catalogue, ...sender } = await children.start({ ...common, role: 'sender', helper: helper.url, source });
    pages.open({ ...catalogue, sender: sender.url, helper: helper.url, backend: sender.backend }, notice);

    const { keyed, indexed } = catalogue;
    const records = (count: number): string => `${figure(count)} ${count === 1 ? 'record' : 'records'}`;
    const counts = [keyed && `${records(keyed.count)} by key`, indexed && `${records(indexed.count)} by position`];
    await report(flags.json, { url: pages.url, sender, helper }, [
      `Serving ${catalogue.file?.name ?? 'WordNet'}: ${counts.filter(Boolean).join(', and ')}.`,
      `  sender  ${sender.url}  process ${sender.pid}, ${sender.backend} back end`,
      `  helper  ${helper.url}  process ${helper.pid}, ${helper.backend} back end`,
      'One operator runs both servers here, so these lookups are not private. Ctrl-C stops everything.',
      '',
      `Open ${pages.url}`,
    ]);
    await children.ended;
  } catch (reason) {
    if (!(reason instanceof Stop)) throw reason;
    process.exitCode = reason.status;
  } finally {
    pages.close();
    await children.stop();
  }
}
