// A list that is put in order by its buttons, by arrow keys or by dragging.
import type { Choice } from '../../src-ts/cli/demo/contract.js';
import { button, element, find } from '../common/dom.js';

const MAX_LENGTH = 10;

interface Listeners {
  onChange(): void;
  /** The last entry has gone, and taken the focus with it. */
  onEmptied(): void;
  /** Says what happened, or why nothing did. */
  announce(text: string): void;
}

export class Ranking {
  readonly #list: HTMLElement;
  readonly #listeners: Listeners;
  readonly #choices = new WeakMap<Element, Choice>();
  #dragged: HTMLElement | undefined;

  constructor(list: HTMLElement, choices: Choice[], listeners: Listeners) {
    this.#list = list;
    this.#listeners = listeners;
    list.append(...choices.map((choice) => this.#itemFor(choice)));
    this.#markEnds();
    // The first click of a double click puts another entry under the second.
    list.addEventListener('click', (event) => event.detail > 1 && event.stopPropagation(), { capture: true });
    for (const type of ['dragenter', 'dragover', 'drop'] as const) {
      document.addEventListener(type, (event) => this.#followDrag(event));
    }
  }

  get choices(): Choice[] {
    return this.#items.flatMap((item) => this.#choices.get(item) ?? []);
  }

  get #items(): HTMLElement[] {
    return [...this.#list.children] as HTMLElement[];
  }

  /** Returns whether the choice is in the list afterwards. A repeat would only fetch the same record again. */
  add(choice: Choice): boolean {
    const { choices } = this;
    const place = choices.findIndex(({ query }) => query === choice.query);
    if (place >= 0) {
      this.#listeners.announce(`${choices[place].label} is already in the list, at ${place + 1}.`);
    } else if (choices.length === MAX_LENGTH) {
      this.#listeners.announce(`This page ranks at most ${MAX_LENGTH}. Remove one first.`);
      return false;
    } else {
      this.#list.append(this.#itemFor(choice));
      this.#changed(`Added ${choice.label}, at ${choices.length + 1}.`);
    }
    return true;
  }

  #itemFor(choice: Choice): HTMLElement {
    const { label, query } = choice;
    const step = (by: number): void => this.#move(item, this.#items.indexOf(item) + by);
    const item: HTMLElement = element(
      'li',
      '',
      element('bdi', 'label', label),
      element('span', 'aside', label.endsWith(`${query}`) ? '' : `no. ${query}`),
      button('icon up', '↑', () => step(-1), `Move ${label} up`),
      button('icon down', '↓', () => step(1), `Move ${label} down`),
      button('icon remove', '×', () => this.#remove(item), `Remove ${label}`),
    );
    // A click anywhere on the entry gives it the focus, so that the keys then act on it.
    item.tabIndex = -1;
    const keys: Record<string, () => void> = {
      ArrowUp: () => step(-1),
      ArrowDown: () => step(1),
      Delete: () => this.#remove(item),
    };
    item.addEventListener('keydown', (event) => {
      // The focus passes to the next entry when one is removed, so a held key would empty the list.
      if (event.repeat && (event.key === 'Delete' || event.key === 'Enter')) return event.preventDefault();
      if (!(event.key in keys) || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      keys[event.key]();
    });
    this.#makeDraggable(item);
    this.#choices.set(item, choice);
    return item;
  }

  #makeDraggable(item: HTMLElement): void {
    let origin = 0;
    item.draggable = true;
    item.addEventListener('dragstart', ({ dataTransfer }) => {
      if (dataTransfer) dataTransfer.effectAllowed = 'move';
      this.#dragged = item;
      origin = this.#items.indexOf(item);
      item.classList.add('dragged');
    });
    item.addEventListener('dragend', () => {
      // A drag that ends with no drop was abandoned, by Escape or outside the window.
      if (this.#dragged) this.#move(item, origin);
      this.#dragged = undefined;
      item.classList.remove('dragged');
      item.focus();
    });
  }

  /** The whole page takes the drop, so a drag past either end of the list goes to that end. */
  #followDrag(event: DragEvent): void {
    if (!this.#dragged) return;
    event.preventDefault();
    const above = this.#items.filter((item) => item.getBoundingClientRect().bottom < event.clientY);
    this.#move(this.#dragged, Math.min(above.length, this.#items.length - 1));
    if (event.type === 'drop') this.#dragged = undefined;
  }

  /** The neighbours move and the item stays, since moving an element takes the focus from it. */
  #move(item: HTMLElement, to: number): void {
    const items = this.#items;
    const from = items.indexOf(item);
    if (to === from || to < 0 || to >= items.length) return;
    if (to < from) item.after(...items.slice(to, from));
    else item.before(...items.slice(from + 1, to + 1));
    this.#changed(`${this.#choices.get(item)?.label} is now ${to + 1} of ${items.length}.`);
  }

  #remove(item: HTMLElement): void {
    const neighbour = item.nextElementSibling ?? item.previousElementSibling;
    item.remove();
    if (neighbour) find('.remove', neighbour).focus();
    else this.#listeners.onEmptied();
    this.#changed(`Removed ${this.#choices.get(item)?.label}.`);
  }

  #changed(news: string): void {
    this.#markEnds();
    this.#listeners.announce(news);
    this.#listeners.onChange();
  }

  /** A button that is really disabled would lose the focus when its entry reached an end. */
  #markEnds(): void {
    for (const item of this.#items) {
      find('.up', item).ariaDisabled = `${!item.previousElementSibling}`;
      find('.down', item).ariaDisabled = `${!item.nextElementSibling}`;
    }
  }
}
