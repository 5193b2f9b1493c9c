import { find } from '../common/dom.js';

/** Makes the visible tabs work by pointer and by arrow keys. `onSelect` gets the panel's id, at the start too. */
export function setUpTabs(list: HTMLElement, onSelect: (id: string) => void): void {
  const tabs = [...list.querySelectorAll<HTMLElement>('[role=tab]:not([hidden])')];
  const panelOf = (tab: HTMLElement): HTMLElement => find(`#${tab.getAttribute('aria-controls')}`);

  function select(chosen: HTMLElement): void {
    for (const tab of tabs) {
      tab.ariaSelected = `${tab === chosen}`;
      tab.tabIndex = tab === chosen ? 0 : -1;
      panelOf(tab).hidden = tab !== chosen;
    }
    onSelect(panelOf(chosen).id);
  }

  tabs.forEach((tab, at) => {
    const moves: Record<string, number> = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 };
    tab.addEventListener('click', () => select(tab));
    tab.addEventListener('keydown', (event) => {
      const next = event.key in moves && !event.altKey && tabs.at(moves[event.key] % tabs.length);
      if (!next) return;
      event.preventDefault();
      next.focus();
      select(next);
    });
  });
  select(tabs[0]);
}
