import type { Site } from '../../src-ts/cli/demo/contract.js';
import { find } from './dom.js';
import { problem } from './problem.js';

/** Starts a page once it knows what is served, and where. */
export function withSite(start: (site: Site) => unknown): void {
  fetch('/demo.json')
    .then((response) => response.json())
    .then(start)
    .catch((error) => find('main').replaceChildren(problem(error)))
    .finally(() => document.body.classList.remove('loading'));
}
