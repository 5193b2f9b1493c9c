// The recipes of docs/runtimes.md, as the package ships them, for the tests that run them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';

const page = readFileSync(join(inject('packed').app, 'node_modules/helix-ot/docs/runtimes.md'), 'utf8');

/** The blocks of code under each heading that has any. */
export const RECIPES = Object.fromEntries(
  page
    .split(/^#+ /m)
    .map((section) => [section.split('\n')[0], section.match(/(?<=^```\w+\n).*?(?=^```$)/gms)])
    .filter(([, blocks]) => blocks),
);
