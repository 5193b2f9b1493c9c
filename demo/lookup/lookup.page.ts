// The first page: lookups in WordNet, or in the user's own file.
import type { ServedTable, Site } from '../../src-ts/cli/demo/contract.js';
import { element, find, nextFrame } from '../common/dom.js';
import { bytes, plural } from '../common/format.js';
import { withSite } from '../common/site.js';
import { deckBytes, uploadBytes } from './cost.js';
import { Desk } from './desk.js';
import { setUpHelix, setUpPriority, setUpSession } from './panels.js';
import { setUpTabs } from './tabs.js';

function introduce({ file, keyed, indexed }: Site): void {
  const [keys, positions] = [keyed?.count ?? 0, indexed?.count ?? 0];
  find('#credit').hidden = file !== undefined;
  if (!file) {
    find('#contents').textContent = `WordNet’s ${plural(keys, 'word')} and ${plural(positions, 'sense')}.`;
    return;
  }
  document.title = `${file.name} · helix-ot`;
  find('#subject').replaceChildren(element('bdi', '', file.name), ',');
  find('#contents').textContent = `${plural(keys + positions, 'record')}, fetched by ${keyed ? 'key' : 'position'}.`;
}

/** Says what each mode would cost in this panel, before either is used. */
function showPrices(table: ServedTable, priority: boolean, session: boolean): void {
  const each = session ? 'session' : 'fetch';
  find('#price-computational').textContent = 'under 1 kB';
  find('#price-unconditional').textContent = bytes(uploadBytes(table, priority));
  find('#price-deck').textContent =
    `The sender also deals the helper ${bytes(deckBytes(table))} for each ${each}` +
    `${session ? ', or for each lookup in unconditional mode' : ', in either mode'}.`;
}

withSite(async (site) => {
  const desk = new Desk(site);
  const { keyed, indexed } = site;
  const [searched, ranked] = [keyed ?? indexed, indexed ?? keyed] as ServedTable[];
  introduce(site);
  await nextFrame();

  setUpSession(desk, searched);
  setUpPriority(desk, ranked);
  if (indexed) setUpHelix(desk, indexed);
  else find('#tab-helix').hidden = true;
  setUpTabs(find('[role=tablist]'), (id) => {
    const table = id === 'session' ? searched : ranked;
    showPrices(table, id === 'priority' || table === keyed, id === 'session');
  });
});
