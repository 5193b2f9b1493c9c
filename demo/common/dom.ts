// Building the page. Strings become text nodes, and nothing here parses HTML.

export type Child = Node | string;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export function find<T extends HTMLElement = HTMLElement>(selector: string, within: ParentNode = document): T {
  const found = within.querySelector<T>(selector);
  if (!found) throw new Error(`the page has no ${selector}`);
  return found;
}

export function button(className: string, text: string, onClick: () => void, label?: string): HTMLButtonElement {
  const made = element('button', className, text);
  made.type = 'button';
  made.ariaLabel = label ?? null;
  made.addEventListener('click', onClick);
  return made;
}

export function onSubmit(form: HTMLElement, act: () => void): void {
  form.addEventListener('submit', (event) => {
    event.preventDefault();
    act();
  });
}

/** Lets the browser lay out and paint, so that what follows is a task of its own. */
export const nextFrame = (): Promise<void> => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
