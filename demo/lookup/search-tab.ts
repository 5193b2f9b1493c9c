// The first tab, which looks up what is typed: in the way that the switch says.
import { button, element, find, onSubmit } from '../common/dom.js';
import { duration, plural } from '../common/format.js';
import { describePayment } from './cost.js';
import type { Route } from './lookup.worker.js';
import type { Panel } from './panel.js';
import { entry } from './record.js';
import { apostropheHint, baseFormHint } from './spellings.js';

const TYPING_PAUSE_MS = 150;
const WORDS = ['helix', 'oblivious', 'palimpsest', 'ice cream'];
const OPENINGS: Record<string, string> = { session: 'Opening a session…', 'local-copy': 'Downloading the copy…' };

const nameOf = ({ method, security }: Route): string => `${method} ${security}`;

export function setUpSearch(panel: Panel): void {
  const { site, input, form, result, activity } = panel;
  let typing: ReturnType<typeof setTimeout> | undefined;
  /** The route by which a pause in typing fetched the record on show, so that Enter need not fetch it again. */
  let answeredIn: string | undefined;

  const suggest = (word: string): HTMLElement =>
    button('chip', word, () => {
      input.value = word;
      if (site.file) input.focus();
      lookUp();
    });

  async function lookUp(): Promise<string | undefined> {
    clearTimeout(typing);
    answeredIn = undefined;
    const { query } = panel;
    const payment = query !== undefined && (await panel.lookUp([query]));
    if (!payment) return undefined;
    const [{ record }] = payment.arrivals;
    result.replaceChildren(entry(site, query, record));
    const hintFor = site.file ? apostropheHint : baseFormHint;
    const hint = record === undefined && hintFor(`${query}`);
    if (hint) result.append(element('p', 'suggestions', hint.text, ...hint.spellings.map(suggest)));
    activity.say(describePayment(payment));
    return nameOf(payment);
  }

  onSubmit(form, () => {
    if (answeredIn !== nameOf(panel.route)) lookUp();
    answeredIn = undefined;
  });
  input.addEventListener('input', () => {
    clearTimeout(typing);
    answeredIn = undefined;
    // A lookup with a deck of its own uploads as much as the table, so it waits to be asked for.
    const live = panel.route.method !== 'deck';
    if (live) activity.cancel();
    panel.clear();
    if (!live) return;
    typing = setTimeout(async () => {
      answeredIn = await lookUp();
    }, TYPING_PAUSE_MS);
  });

  // The same question is asked in the new way, once that is ready, so that the two can be compared.
  find('#ways').addEventListener('change', async () => {
    clearTimeout(typing);
    answeredIn = undefined;
    if ((await connect(panel)) && panel.route.method !== 'deck') lookUp();
  });

  if (!site.file) {
    find('.suggestions', panel.root).append('Try', ...WORDS.map(suggest));
    input.placeholder = 'Type a word';
  }
  connect(panel);
}

/** Resolves with whether the tab is ready, and nothing else has been asked of it meanwhile. */
async function connect(panel: Panel): Promise<boolean> {
  const { activity } = panel;
  const start = performance.now();
  const ready = await activity.run('connecting', (signal) => {
    activity.say(OPENINGS[panel.route.method] ?? 'Connecting…');
    return panel.prepare(signal);
  });
  if (!ready) return false;
  const what = ready.remaining ? `A session of ${plural(ready.remaining, 'lookup')}` : 'The page';
  activity.say(`${what} is ready. That took ${duration(performance.now() - start)}.`);
  return true;
}
