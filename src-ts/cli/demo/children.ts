// Starts and stops the processes of the demo's two servers.
import { type ChildProcess, fork } from 'node:child_process';
import { once } from 'node:events';
import { printWarnings } from '../terminal.js';
import type { ChildConfig, Ready } from './child.js';
import type { Server } from './contract.js';

/** Thrown to end the demo with this exit status and no message. */
export class Stop {
  constructor(readonly status: number) {}
}

/** A process that has a port, and waits to be told what to serve there. */
interface Listening<Role extends Server> {
  url: string;
  /** The config goes over IPC, so that the secret is in no process's arguments or environment. */
  serve(config: ChildConfig): Promise<Ready[Role] & { url: string; pid?: number }>;
}

export class Children {
  /** Rejects on a signal, when a server fails to start, or when the sender ends. */
  readonly ended: Promise<never>;
  readonly #all: ChildProcess[] = [];
  #end!: (reason: unknown) => void;

  constructor() {
    this.ended = new Promise((_, reject) => {
      this.#end = reject;
    });
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => this.#end(new Stop(0)));
  }

  async start<Role extends Server>(role: Role): Promise<Listening<Role>> {
    const child = fork(new URL('child.js', import.meta.url), [role]);
    let ready = false;
    this.#all.push(child);
    child.on('error', this.#end).on('exit', (status, signal) => {
      const news = `the ${role} ended (${signal ?? `status ${status}`})`;
      // Ctrl-C may reach a child before this process. A child that fails to start has printed its own error.
      if (signal === 'SIGINT' || child.killed) this.#end(new Stop(0));
      else if (status && !ready) this.#end(new Stop(status));
      // The sender stays up, so that the page can tell which of the two has gone.
      else if (ready && role === 'helper') printWarnings([`${news}, so lookups fail until you restart the demo`]);
      else this.#end(new Error(`${news}, so the demo has stopped`));
    });
    const reply = <T>(): Promise<T> =>
      Promise.race([new Promise<T>((resolve) => child.once('message', resolve)), this.ended]);

    const url = await reply<string>();
    return {
      url,
      async serve(config) {
        child.send(config, () => {}); // Sending fails only if the child has gone, which `exit` reports.
        const facts = await reply<Ready[Role]>();
        ready = true;
        return { ...facts, url, pid: child.pid };
      },
    };
  }

  async stop(): Promise<void> {
    await Promise.all(this.#all.map((child) => child.kill('SIGKILL') && once(child, 'exit')));
  }
}
