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
import { chosenWay, setUpWays } from './ways.js';

interface Tab {
  id: string;
  /** Those that the served tables allow. The switch chooses among several. */
  methods: Method[];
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

const tabsOf = (site: Site): Tab[] => [
  { id: 'search', methods: setUpWays(site), setUp: setUpSearch },
  { id: 'helix', methods: site.deck?.kind === 'indexed' ? ['helix'] : [], setUp: setUpHelix },
  { id: 'priority', methods: site.deck ? ['priority'] : [], setUp: setUpPriority },
];

withSite(async (site) => {
  const call = startWorker<LookupMethods>('/lookup.worker.js');
  introduce(site);
  await nextFrame();

  const tabs = tabsOf(site);
  const offered = tabs.flatMap(({ methods }) => methods);
  const page = { site, call, costs: new Costs(site, offered) };
  let shown: Panel;
  function getReady(): void {
    showPrices(site, shown.route.method);
    // If this fails, the lookup that needs the links tries again and says why.
    shown.prepare().catch(() => {});
  }
  // This hears of a new way before the tab does, since the way may rule the chosen mode out.
  for (const choice of ['#ways', '#security']) find(choice).addEventListener('change', getReady);

  const panels = new Map<string, Panel>();
  for (const { id, methods, setUp } of tabs) {
    find(`#tab-${id}`).hidden = methods.length === 0;
    if (methods.length === 0) continue;
    const panel = new Panel(page, id, methods.length > 1 ? chosenWay : () => methods[0]);
    panels.set(id, panel);
    setUp(panel);
  }
  setUpTabs(find('[role=tablist]'), (id) => {
    shown = panels.get(id) as Panel;
    find('#ways').hidden = id !== 'search' || !site.replica;
    getReady();
  });
});
