// The second tab, which fetches one record by Helix OT.
import { button, find, onSubmit } from '../common/dom.js';
import { describePayment } from './cost.js';
import type { Panel } from './panel.js';
import { entry } from './record.js';

export function setUpHelix(panel: Panel): void {
  const { site, input, form, result, activity } = panel;
  function pick(): void {
    input.valueAsNumber = Math.floor(Math.random() * panel.table.count);
    panel.clear();
  }

  onSubmit(form, async () => {
    const { query } = panel;
    const payment = query !== undefined && (await panel.lookUp([query]));
    if (!payment) return;
    result.replaceChildren(entry(site, query, payment.arrivals[0].record));
    activity.say(describePayment(payment));
  });
  input.addEventListener('input', () => panel.clear());
  find('.suggestions', panel.root).append(button('chip', 'Pick another at random', pick));
  pick();
}
