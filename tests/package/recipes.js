// The recipes of the docs, as the package ships them, for the tests that run them.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inject } from 'vitest';

/** The blocks of code under each heading of a page that has any. */
export const recipesOf = (page) =>
  Object.fromEntries(
    readFileSync(join(inject('packed').app, 'node_modules/helix-ot/docs', page), 'utf8')
      .split(/^#+ /m)
      .map((section) => [section.split('\n')[0], section.match(/(?<=^```\w+\n).*?(?=^```$)/gms)])
      .filter(([, blocks]) => blocks),
  );

export const RECIPES = recipesOf('guide/runtimes.md');
