// The first tab, which looks up what is typed: in a replica, or else through a session.
import { button, element, find, onSubmit } from '../common/dom.js';
import { duration, plural } from '../common/format.js';
import { describePayment } from './cost.js';
import { chosenSecurity, type Panel } from './panel.js';
import { entry } from './record.js';
import { apostropheHint, baseFormHint } from './spellings.js';

const TYPING_PAUSE_MS = 150;
const WORDS = ['helix', 'oblivious', 'palimpsest', 'ice cream'];

export function setUpSearch(panel: Panel): void {
  const { site, input, form, result, activity } = panel;
  let typing: ReturnType<typeof setTimeout> | undefined;
  /** The mode in which a pause in typing fetched the record on show, so that Enter need not fetch it again. */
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
    return payment.security;
  }

  onSubmit(form, () => {
    if (answeredIn !== chosenSecurity()) lookUp();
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

  if (!site.file) {
    find('.suggestions', panel.root).append('Try', ...WORDS.map(suggest));
    input.placeholder = 'Type a word';
  }
  connect(panel);
}

async function connect(panel: Panel): Promise<void> {
  const { activity } = panel;
  const start = performance.now();
  activity.say(panel.route.method === 'session' ? 'Opening a session…' : 'Connecting…');
  const ready = await activity.run('connecting', (signal) => panel.prepare(signal));
  if (!ready) return;
  const what = ready.remaining ? `A session of ${plural(ready.remaining, 'lookup')}` : 'The page';
  activity.say(`${what} is ready. That took ${duration(performance.now() - start)}.`);
}
