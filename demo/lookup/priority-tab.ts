// The third tab, which fetches a ranked list by Priority OT.
import { element, find, onSubmit } from '../common/dom.js';
import { duration } from '../common/format.js';
import { describePayment } from './cost.js';
import type { Panel } from './panel.js';
import { Ranking } from './ranking.js';
import { entry } from './record.js';

export function setUpPriority(panel: Panel): void {
  const { site, input, form, result, activity } = panel;
  const announcer = find('#announcer');
  const ranking = new Ranking(find('.ranking', panel.root), site.shortlist, {
    onChange: () => panel.clear(),
    onEmptied: () => input.focus(),
    announce: (text) => announcer.replaceChildren(text),
  });

  /** Returns whether the field's entry is now in the list. */
  function add(): boolean {
    const { query } = panel;
    if (query === undefined) return input.reportValidity();
    const label = typeof query === 'string' ? query : `${site.file ? 'Record' : 'Sense'} ${query}`;
    const listed = ranking.add({ query, label });
    if (listed) input.value = '';
    return listed;
  }

  onSubmit(form, add);
  find('#fetch-ranked').addEventListener('click', async () => {
    // What was typed and not yet added is meant too.
    if ((input.value !== '' || input.validity.badInput) && !add()) return;
    const queries = ranking.choices.map(({ query }) => query);
    if (queries.length === 0) {
      announcer.replaceChildren('Add something to the list first.');
      input.focus();
      return;
    }
    const payment = await panel.lookUp(queries);
    if (!payment) return;
    const items = payment.arrivals.map(({ record, ms }, rank) => {
      const item = element('li', '', entry(site, queries[rank], record), element('span', 'figure', duration(ms)));
      item.style.setProperty('--turn', `${rank}`);
      return item;
    });
    result.replaceChildren(element('ol', 'arrivals', ...items));
    activity.say(`${describePayment(payment)} The arrivals are replayed slowly.`);
  });
}
