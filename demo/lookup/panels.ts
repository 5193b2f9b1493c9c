// The three ways of fetching: through a session, by Helix OT, and by Priority OT.
import type { Query, ServedTable } from '../../src-ts/cli/demo/contract.js';
import { button, element, find, onSubmit } from '../common/dom.js';
import { duration, plural, whole } from '../common/format.js';
import { type Desk, Panel } from './desk.js';
import { Ranking } from './ranking.js';

const TYPING_PAUSE_MS = 150;
const MAX_RANKED = 10;
const WORDS = ['helix', 'oblivious', 'palimpsest', 'ice cream'];

/** Sets a panel's field up for a table's keys or positions. `read` gives its query, if it holds a valid one. */
function queryField({ site }: Desk, panel: Panel, table: ServedTable) {
  const input = find<HTMLInputElement>('input', panel.root);
  const label = find('label', panel.root);
  const keyed = table === site.keyed;
  if (keyed) {
    label.textContent = site.file ? `Key${site.file.keyColumn ? `: ${site.file.keyColumn}` : ''}` : 'Word';
  } else {
    label.textContent = `${site.file ? 'Record' : 'Sense'} number, from 0 to ${whole(table.count - 1)}`;
    Object.assign(input, { type: 'number', min: 0, max: table.count - 1 });
  }
  function read(): Query | undefined {
    if (!input.validity.valid) return undefined;
    if (!keyed) return input.valueAsNumber;
    // In a file, space around a key is part of it.
    return site.file ? input.value : input.value.trim().replace(/\s+/g, ' ') || undefined;
  }
  return { input, read, form: find('form', panel.root) };
}

export function setUpSession(desk: Desk, table: ServedTable): void {
  const panel = new Panel('session');
  const { input, read, form } = queryField(desk, panel, table);
  let typing: ReturnType<typeof setTimeout> | undefined;
  /** Whether the field's text was looked up in a pause, so that Enter need not spend another lookup on it. */
  let answered = false;

  async function lookUp(): Promise<void> {
    clearTimeout(typing);
    const query = read();
    const bySession = desk.security === 'computational';
    if (query === undefined || (panel.busy && !bySession)) return;
    const outcome = await panel.run(() =>
      bySession ? desk.throughSession(table, query) : desk.throughDeck(table, [query], false, panel),
    );
    answered &&= outcome !== undefined || panel.busy;
    if (!outcome) return;
    const { arrivals, trace, session } = outcome;
    panel.result.replaceChildren(desk.entry(query, arrivals[0].record));
    panel.status.textContent = session
      ? `${duration(trace.ms)}, with ${plural(session.remaining, 'lookup')} left in this session.`
      : `${duration(trace.ms)}, with a deck of its own.`;
    await desk.account(session ? 'Through a session' : 'One deck, unconditional', table, outcome);
  }

  onSubmit(form, () => {
    if (!answered || desk.security !== 'computational') lookUp();
    answered = false;
  });
  input.addEventListener('input', () => {
    clearTimeout(typing);
    answered = false;
    typing = setTimeout(() => {
      // An unconditional lookup uploads a whole deck, so it waits to be asked for.
      answered = desk.security === 'computational';
      if (answered) lookUp();
    }, TYPING_PAUSE_MS);
  });

  if (!desk.site.file) {
    const suggest = (word: string): HTMLElement =>
      button('chip', word, () => {
        input.value = word;
        lookUp();
      });
    find('.suggestions', panel.root).append('Try', ...WORDS.map(suggest));
    input.placeholder = 'Type a word';
  }

  panel.status.textContent = 'Preparing a session…';
  panel
    .run(() => desk.throughSession(table))
    .then((outcome) => {
      if (!outcome?.session) return;
      const { trace, remaining } = outcome.session;
      panel.status.textContent = `A session of ${plural(remaining, 'lookup')} is ready. It took ${duration(trace.ms)}.`;
    });
}

export function setUpHelix(desk: Desk, table: ServedTable): void {
  const panel = new Panel('helix');
  const { input, read, form } = queryField(desk, panel, table);
  const pick = (): void => {
    input.valueAsNumber = Math.floor(Math.random() * table.count);
  };

  async function fetchOne(): Promise<void> {
    const [query, { security }] = [read(), desk];
    if (query === undefined || panel.busy) return;
    const outcome = await panel.run(() => desk.throughDeck(table, [query], false, panel));
    if (!outcome) return;
    panel.result.replaceChildren(desk.entry(query, outcome.arrivals[0].record));
    panel.status.textContent = `One of ${whole(table.count)}, in ${duration(outcome.trace.ms)}.`;
    await desk.account(`Helix OT, ${security}`, table, outcome);
  }

  pick();
  onSubmit(form, fetchOne);
  find('.suggestions', panel.root).append(button('chip', 'Pick another at random', pick));
}

export function setUpPriority(desk: Desk, table: ServedTable): void {
  const panel = new Panel('priority');
  const { input, read, form } = queryField(desk, panel, table);
  const ranking = new Ranking(find('.ranking', panel.root), find('#announcer'));
  for (const choice of desk.site.shortlist) ranking.add(choice);

  onSubmit(form, () => {
    const query = read();
    if (query === undefined) return;
    if (ranking.choices.length === MAX_RANKED) {
      panel.status.textContent = `This page ranks at most ${MAX_RANKED}. Remove one first.`;
      return;
    }
    ranking.add({
      query,
      label: typeof query === 'string' ? query : `${desk.site.file ? 'Record' : 'Sense'} ${query}`,
    });
    input.value = '';
  });

  find('#fetch-ranked').addEventListener('click', async () => {
    const [queries, { security }] = [ranking.choices.map(({ query }) => query), desk];
    if (panel.busy) return;
    if (queries.length === 0) {
      panel.status.textContent = 'Add something to the list first.';
      input.focus();
      return;
    }
    const outcome = await panel.run(() => desk.throughDeck(table, queries, true, panel));
    if (!outcome) return;
    const items = outcome.arrivals.map(({ rank, record, ms }, turn) => {
      const item = element('li', '', desk.entry(queries[rank], record), element('span', 'figure', duration(ms)));
      item.style.setProperty('--turn', `${turn}`);
      return item;
    });
    panel.result.replaceChildren(element('ol', 'arrivals', ...items));
    panel.status.textContent = `${items.length} from one deck in ${duration(outcome.trace.ms)}, replayed slowly below.`;
    await desk.account(`Priority OT, ${security}`, table, outcome);
  });
}
