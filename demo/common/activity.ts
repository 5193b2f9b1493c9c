// Runs one request at a time, and says in a status line what it is doing and whom it waits for.
import type { Server, Site } from '../../src-ts/cli/demo/contract.js';
import { button, element } from './dom.js';
import { hasRestarted, SERVERS, serversThatAre } from './health.js';
import { problem } from './problem.js';

/** A request that has taken this long can be cancelled, and the servers are then checked this often. */
const SLOW_MS = 1000;

export class Activity {
  /** The servers that the request needs at present. */
  needs = SERVERS;

  readonly #site: Site;
  readonly #result: HTMLElement;
  readonly #home: HTMLElement;
  readonly #bar = Object.assign(element('progress', ''), { hidden: true, ariaLabel: 'Progress' });
  readonly #text = element('span', '');
  readonly #waiting = Object.assign(element('strong', 'waiting'), { role: 'status' });
  readonly #cancel = button('chip', 'Cancel', () => this.cancel());
  #running: { subject: string; controller: AbortController } | undefined;

  /** Failures are shown in `result`. `home` takes the focus from the Cancel button when that goes. */
  constructor(site: Site, { status, result, home }: Record<'status' | 'result' | 'home', HTMLElement>) {
    this.#site = site;
    this.#result = result;
    this.#home = home;
    this.#cancel.hidden = true;
    status.append(this.#bar, this.#text, this.#cancel, this.#waiting);
  }

  /** What the running request is, such as "the lookup of “helix”". */
  get subject(): string | undefined {
    return this.#running?.subject;
  }

  /** `share` is how much is done, from 0 to 1. */
  say(text: string, share?: number): void {
    this.#text.textContent = text;
    this.#bar.hidden = share === undefined;
    this.#bar.value = share ?? 0;
  }

  cancel(): void {
    if (!this.#running) return;
    this.say(`Cancelled ${this.#running.subject}.`);
    this.#stop();
  }

  /** Takes the place of a running request. Resolves with nothing if the work is cancelled, or fails, which it explains. */
  async run<T>(subject: string, work: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
    this.cancel();
    const controller = new AbortController();
    const { signal } = controller;
    this.#running = { subject, controller };
    this.#result.replaceChildren();
    this.#result.ariaBusy = 'true';
    this.#watch(signal);
    try {
      const value = await work(signal);
      return signal.aborted ? undefined : value;
    } catch (error) {
      if (signal.aborted) return undefined;
      const site = this.#site;
      const [gone, restarted] = await Promise.all([serversThatAre('gone', site, this.needs), hasRestarted(site)]);
      if (signal.aborted) return undefined;
      this.#result.replaceChildren(problem(error, { gone, restarted }));
      this.say(`Could not finish ${subject}.`);
    } finally {
      if (!signal.aborted) this.#stop();
    }
  }

  async #watch(signal: AbortSignal): Promise<void> {
    for (;;) {
      await new Promise((resume) => setTimeout(resume, SLOW_MS));
      if (signal.aborted) return;
      this.#cancel.hidden = false;
      const silent = await serversThatAre('silent', this.#site, this.needs);
      if (signal.aborted) return;
      this.#showWaiting(silent);
    }
  }

  #showWaiting(silent: Server[]): void {
    const whom = silent.map((server) => `the ${server}`).join(' and ');
    const text = whom && `Waiting for ${whom} to answer. The page will carry on by itself.`;
    // A screen reader would read the same words again.
    if (this.#waiting.textContent !== text) this.#waiting.textContent = text;
  }

  #stop(): void {
    this.#running?.controller.abort();
    this.#running = undefined;
    this.#result.ariaBusy = 'false';
    if (document.activeElement === this.#cancel) this.#home.focus();
    this.#cancel.hidden = true;
    this.#showWaiting([]);
  }
}
