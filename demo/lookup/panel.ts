// What the three tabs share: a field for a key or a number, a place for records, and the running of a lookup.
import type { Progress } from 'helix-ot';
import type { Query, ServedTable, Site } from '../../src-ts/cli/demo/contract.js';
import { Activity } from '../common/activity.js';
import { element, find } from '../common/dom.js';
import { whole } from '../common/format.js';
import { SERVERS } from '../common/health.js';
import type { Caller } from '../common/rpc.js';
import type { Costs, Payment } from './cost.js';
import type { LookupMethods, Method, Route, Security } from './lookup.worker.js';
import { isRetrieval, needsHelper } from './retrievals.js';

const PHASES: Record<string, string> = {
  upload: 'uploading pads to the sender',
  deal: 'the sender is dealing a deck to the helper',
  draw: 'drawing from the helper',
  unlock: 'the sender is unlocking it',
  fetch: 'the table is being scanned for it',
  shelf: 'fetching from the shelf of long records',
  download: 'downloading the copy',
};

export interface Page {
  site: Site;
  call: Caller<LookupMethods>;
  costs: Costs;
}

const chosenSecurity = (): Security => find<HTMLInputElement>('[name=security]:checked').value as Security;

/** WordNet's apostrophes are straight, where phones type curly ones. */
const asHeadword = (text: string): string => text.trim().replace(/\s+/g, ' ').replace(/[‘’ʼ]/g, "'");

export class Panel {
  readonly site: Site;
  readonly root: HTMLElement;
  readonly form: HTMLElement;
  readonly input: HTMLInputElement;
  readonly result: HTMLElement;
  readonly activity: Activity;

  readonly #page: Page;
  readonly #method: () => Method;
  readonly #notice = Object.assign(element('p', 'notice'), { role: 'status' });
  #lastOrder = '';

  /** `method` gives the one that the tab uses at present. */
  constructor(page: Page, id: string, method: () => Method) {
    this.#page = page;
    this.#method = method;
    this.site = page.site;
    this.root = find(`#${id}`);
    this.form = find('form', this.root);
    this.input = find('input', this.root);
    this.result = find('.result', this.root);
    const status = find('.status', this.root);
    status.after(this.#notice);
    this.activity = new Activity(page.site, { status, result: this.result, home: this.input });
    this.#labelField();
  }

  get table(): ServedTable {
    return (isRetrieval(this.#method()) ? this.site.replica : this.site.deck) as ServedTable;
  }

  /** The method and the mode that a lookup would use now. Unconditional mode has no sessions. */
  get route(): Route {
    const [security, chosen] = [chosenSecurity(), this.#method()];
    const method = chosen === 'session' && security === 'unconditional' ? 'deck' : chosen;
    return { sender: this.table.url, helper: this.site.helper, method, security };
  }

  /** What the field asks for, if it is valid. In a file, space around a key is part of it. */
  get query(): Query | undefined {
    if (!this.input.validity.valid) return undefined;
    if (this.table.kind === 'indexed') return this.input.valueAsNumber;
    return this.site.file ? this.input.value : asHeadword(this.input.value) || undefined;
  }

  nameOf(query: Query): string {
    return typeof query === 'string' ? `“${query}”` : `${this.site.file ? 'record' : 'sense'} ${query}`;
  }

  /** The question has changed, so this takes its answer away, and cancels one that is on its way. */
  clear(): void {
    this.result.replaceChildren();
    this.#notice.replaceChildren();
    if (this.activity.subject) this.activity.cancel();
    else this.activity.say('');
  }

  /** Opens the links now, so that a lookup does not pay for that. */
  prepare(signal?: AbortSignal): Promise<{ remaining?: number }> {
    this.activity.needs = needsHelper(this.route.method) ? SERVERS : ['sender'];
    return this.#page.call('prepare', this.route, { signal });
  }

  /** Resolves with nothing if the lookup fails or is cancelled, or if the same one is already running. */
  async lookUp(queries: Query[]): Promise<Payment | undefined> {
    const { route, activity } = this;
    const what = queries.length === 1 ? this.nameOf(queries[0]) : `a list of ${queries.length}`;
    const [order, earlier] = [JSON.stringify([route, queries]), activity.subject];
    if (earlier && order === this.#lastOrder) {
      this.#notice.textContent = `The page is still fetching ${what}.`;
      return undefined;
    }
    this.#notice.textContent = earlier && this.#lastOrder ? `This took the place of ${earlier}.` : '';
    this.#lastOrder = order;

    const { costs } = this.#page;
    const [start, { latest }] = [performance.now(), costs];
    const outcome = await activity.run(`the request for ${what}`, (signal) => {
      const notify = ({ phase, done, total }: Progress): void => {
        if (!signal.aborted) activity.say(`Fetching ${what}: ${PHASES[phase]}…`, total > 1 ? done / total : undefined);
      };
      activity.say(`Fetching ${what}…`);
      return this.#page.call('lookUp', { route, queries }, { signal, notify });
    });
    if (order === this.#lastOrder && !(outcome && earlier)) this.#notice.replaceChildren();
    if (!outcome) {
      if (costs.latest === latest) costs.hideMessages();
      return undefined;
    }
    const payment = { ...route, ...outcome, what, waitedMs: performance.now() - start };
    costs.add(payment);
    return payment;
  }

  #labelField(): void {
    const [{ file }, { kind, count }] = [this.site, this.table];
    const label = find('label', this.root);
    if (kind === 'keyed') {
      label.textContent = file ? `Key${file.keyColumn ? `: ${file.keyColumn}` : ''}` : 'Word';
    } else {
      label.textContent = `${file ? 'Record' : 'Sense'} number, from 0 to ${whole(count - 1)}`;
      Object.assign(this.input, { type: 'number', min: 0, max: count - 1 });
    }
  }
}
