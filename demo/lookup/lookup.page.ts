// The first page: lookups in WordNet, or in the user's own file.
import type { ServedTable, Site } from '../../src-ts/cli/demo/contract.js';
import { element, find, nextFrame } from '../common/dom.js';
import { plural } from '../common/format.js';
import { startWorker } from '../common/rpc.js';
import { withSite } from '../common/site.js';
import { Costs } from './cost.js';
import { setUpHelix } from './helix-tab.js';
import type { LookupMethods, Method } from './lookup.worker.js';
import { Panel } from './panel.js';
import { showPrices } from './prices.js';
import { setUpPriority } from './priority-tab.js';
import { setUpSearch } from './search-tab.js';
import { setUpTabs } from './tabs.js';

interface Tab {
  id: string;
  method: Method;
  /** Undefined if no table that is served allows this method. */
  table: ServedTable | undefined;
  setUp(panel: Panel): void;
}

function introduce({ file, replica, deck }: Site): void {
  const { count, kind } = (replica ?? deck) as ServedTable;
  find('#credit').hidden = file !== undefined;
  find('#tab-search small').textContent = replica ? 'in a replica' : 'in a session';
  if (!file) {
    find('#contents').textContent = `WordNet’s ${plural(count, 'word')} and ${plural(deck?.count ?? 0, 'sense')}.`;
    return;
  }
  document.title = `${file.name} · helix-ot`;
  find('#subject').replaceChildren(element('bdi', '', file.name), ',');
  find('#contents').textContent = `${plural(count, 'record')}, fetched by ${kind === 'keyed' ? 'key' : 'position'}.`;
  find('#advice').textContent = file.advice ?? '';
}

const tabsOf = ({ replica, deck }: Site): Tab[] => [
  { id: 'search', method: replica ? 'replica' : 'session', table: replica ?? deck, setUp: setUpSearch },
  { id: 'helix', method: 'helix', table: deck?.kind === 'indexed' ? deck : undefined, setUp: setUpHelix },
  { id: 'priority', method: 'priority', table: deck, setUp: setUpPriority },
];

withSite(async (site) => {
  const call = startWorker<LookupMethods>('/lookup.worker.js');
  introduce(site);
  await nextFrame();

  const tabs = tabsOf(site);
  const offered = tabs.filter(({ table }) => table).map(({ method }) => method);
  const page = { site, call, costs: new Costs(site, offered) };
  const panels = new Map<string, Panel>();
  for (const { id, method, table, setUp } of tabs) {
    find(`#tab-${id}`).hidden = !table;
    if (!table) continue;
    const panel = new Panel(page, id, method, table);
    panels.set(id, panel);
    setUp(panel);
  }

  let shown: Panel;
  function getReady(): void {
    showPrices(site, shown.route.method);
    // If this fails, the lookup that needs the links tries again and says why.
    shown.prepare().catch(() => {});
  }
  find('fieldset').addEventListener('change', getReady);
  setUpTabs(find('[role=tablist]'), (id) => {
    shown = panels.get(id) as Panel;
    getReady();
  });
});
