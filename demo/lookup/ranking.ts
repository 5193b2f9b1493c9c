// A list that is put in order by its buttons, by arrow keys or by dragging.
import type { Choice } from '../../src-ts/cli/demo/contract.js';
import { button, element, find } from '../common/dom.js';

export class Ranking {
  readonly #list: HTMLElement;
  readonly #announcer: HTMLElement;
  readonly #choices = new WeakMap<Element, Choice>();
  #dragged: HTMLElement | undefined;

  /** `announcer` is a live region, which tells a screen reader of each change. */
  constructor(list: HTMLElement, announcer: HTMLElement) {
    this.#list = list;
    this.#announcer = announcer;
  }

  get choices(): Choice[] {
    return this.#items.flatMap((item) => this.#choices.get(item) ?? []);
  }

  get #items(): Element[] {
    return [...this.#list.children];
  }

  add(choice: Choice): void {
    const { label, query } = choice;
    const step = (by: number): void => this.#move(item, this.#items.indexOf(item) + by);
    const item: HTMLElement = element(
      'li',
      '',
      element('span', 'label', label),
      element('span', 'aside', label.endsWith(`${query}`) ? '' : `no. ${query}`),
      button('icon', '↑', () => step(-1), `Move ${label} up`),
      button('icon', '↓', () => step(1), `Move ${label} down`),
      button('icon', '×', () => this.#remove(item), `Remove ${label}`),
    );
    item.addEventListener('keydown', (event) => {
      if (event.key !== 'ArrowUp' && event.key !== 'ArrowDown') return;
      event.preventDefault();
      step(event.key === 'ArrowUp' ? -1 : 1);
    });
    this.#makeDraggable(item);
    this.#choices.set(item, choice);
    this.#list.append(item);
  }

  #makeDraggable(item: HTMLElement): void {
    item.draggable = true;
    item.addEventListener('dragstart', () => {
      this.#dragged = item;
    });
    item.addEventListener('dragend', () => {
      this.#dragged = undefined;
    });
    item.addEventListener('dragover', (event) => {
      if (!this.#dragged) return;
      event.preventDefault();
      this.#move(this.#dragged, this.#items.indexOf(item));
    });
  }

  /** The neighbours move and the item stays, since moving an element takes the focus from it. */
  #move(item: HTMLElement, to: number): void {
    const items = this.#items;
    const from = items.indexOf(item);
    if (to === from || to < 0 || to >= items.length) return;
    if (to < from) item.after(...items.slice(to, from));
    else item.before(...items.slice(from + 1, to + 1));
    this.#announcer.textContent = `${this.#choices.get(item)?.label} is now ${to + 1} of ${items.length}.`;
  }

  #remove(item: HTMLElement): void {
    const neighbour = item.nextElementSibling ?? item.previousElementSibling;
    item.remove();
    (neighbour ? find('button:last-child', neighbour) : this.#list).focus();
    this.#announcer.textContent = `Removed ${this.#choices.get(item)?.label}.`;
  }
}
