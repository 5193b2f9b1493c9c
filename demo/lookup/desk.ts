// What the three ways of fetching share: the worker, the security mode, and the account of the last lookup.
import type { Progress } from 'helix-ot';
import type { Query, ServedTable, Site } from '../../src-ts/cli/demo/contract.js';
import { element, find, nextFrame } from '../common/dom.js';
import { problem } from '../common/problem.js';
import { startWorker } from '../common/rpc.js';
import { costChart, costNote, deckSpeed } from './cost.js';
import type { LookupMethods, Outcome, Security } from './lookup.worker.js';
import { fileEntry, senseEntry, wordEntry } from './record.js';
import { showWire } from './wire.js';

const PHASES: Record<string, string> = {
  upload: 'Uploading pads to the sender',
  deal: 'The sender is dealing to the helper',
  draw: 'Drawing from the helper',
};

/** One of the tabs' panels. Only its latest lookup is shown. */
export class Panel {
  readonly root: HTMLElement;
  readonly result: HTMLElement;
  readonly status: HTMLElement;
  #turn = 0;

  constructor(id: string) {
    this.root = find(`#${id}`);
    this.result = find('.result', this.root);
    this.status = find('.status', this.root);
  }

  get busy(): boolean {
    return this.result.ariaBusy === 'true';
  }

  /** Resolves with nothing if the work failed, which it explains, or if later work has begun. */
  async run<T>(work: () => Promise<T>): Promise<T | undefined> {
    const turn = ++this.#turn;
    this.result.ariaBusy = 'true';
    try {
      const value = await work();
      return turn === this.#turn ? value : undefined;
    } catch (error) {
      if (turn !== this.#turn) return undefined;
      this.result.replaceChildren(problem(error));
      this.status.replaceChildren();
    } finally {
      if (turn === this.#turn) this.result.ariaBusy = 'false';
    }
  }

  readonly showProgress = ({ phase, done, total }: Progress): void => {
    const bar = Object.assign(element('progress', ''), { max: total, value: done, ariaLabel: PHASES[phase] });
    this.status.replaceChildren(bar, PHASES[phase]);
  };
}

export class Desk {
  readonly site: Site;
  readonly #call = startWorker<LookupMethods>('/lookup.worker.js');
  readonly #speed = find<HTMLSelectElement>('#speed');
  #last: { table: ServedTable; outcome: Outcome } | undefined;
  #fastestDeck = 0;

  constructor(site: Site) {
    this.site = site;
    this.#speed.addEventListener('change', () => this.#showCost());
  }

  get security(): Security {
    return find<HTMLInputElement>('[name=security]:checked').value as Security;
  }

  async throughSession(table: ServedTable, query?: Query): Promise<Outcome> {
    return this.#noted(
      table,
      await this.#call('throughSession', { sender: table.url, helper: this.site.helper, query }),
    );
  }

  async throughDeck(table: ServedTable, queries: Query[], ranked: boolean, panel: Panel): Promise<Outcome> {
    const order = { sender: table.url, helper: this.site.helper, security: this.security, queries, ranked };
    panel.status.replaceChildren('Connecting…');
    return this.#noted(table, await this.#call('throughDeck', order, panel.showProgress));
  }

  entry(query: Query, record: string | undefined): HTMLElement {
    if (record === undefined) {
      const absence = element('p', 'definition', 'Nothing is filed under “', element('bdi', '', `${query}`), '”.');
      return element('div', 'record', absence, element('p', 'aside', 'Neither server can tell a miss from a hit.'));
    }
    if (this.site.file) return fileEntry(record);
    return typeof query === 'string' ? wordEntry(query, record) : senseEntry(record);
  }

  /** Shows a lookup's messages and its chart, each in a frame of its own. */
  async account(title: string, table: ServedTable, outcome: Outcome): Promise<void> {
    await nextFrame();
    find('#last').textContent = title;
    showWire(outcome);
    await nextFrame();
    this.#last = { table, outcome };
    this.#showCost();
  }

  #noted(table: ServedTable, outcome: Outcome): Outcome {
    this.#fastestDeck = Math.max(this.#fastestDeck, deckSpeed(table, outcome));
    return outcome;
  }

  #showCost(): void {
    if (!this.#last) return;
    const megabits = Number(this.#speed.value);
    find('#chart').replaceChildren(costChart(this.#last.table, this.#last.outcome, megabits, this.#fastestDeck));
    find('#chart-note').textContent = costNote(megabits);
  }
}
