import { expect, test } from 'vitest';
import { importFaults } from '../../scripts/imports.js';

test('the import rule allows earlier folders, entry points, and Node at the edges', () => {
  const sources = {
    'util/a.ts': "// import '../cli/main.js';\nconst text = \"import 'node:fs'\";",
    'ot/a.ts': "import '../util/a.js'; import './base/b.js';",
    'ot/base/b.ts': "import '../../util/a.js';",
    'index.ts': "export * from './receiver/connect.js';",
    'server.ts': "export * from './roles/sender.js';",
    'server/mount.ts': "import 'node:http'; import 'ws';",
  };
  expect(importFaults(sources)).toEqual([]);
});

test.each([
  ['ot/a.ts', "import { b } from '../lookup/b.js';", 'lookup does not come before ot'],
  ['ot/a.ts', "import type { B } from '../lookup/b.js';", 'lookup does not come before ot'],
  ['ot/a.ts', "type B = import('../lookup/b.js').B;", 'lookup does not come before ot'],
  ['ot/a.ts', "export type * from '../lookup/b.js';", 'lookup does not come before ot'],
  ['ot/a.ts', "export * as b from '../lookup/b.js';", 'lookup does not come before ot'],
  ['ot/a.ts', "const load = () => import('../lookup/b.js');", 'lookup does not come before ot'],
  ['ot/a.ts', "const quote = /['`]/; const load = () => import('../lookup/b.js');", 'lookup does not come before ot'],
  ['core/a.ts', "import '../voprf/b.js';", 'voprf does not come before core'],
  ['server/a.ts', "import '../server.js';", 'the entry points does not come before server'],
  ['ot/a.ts', "import 'helix-ot/server';", 'use a relative path'],
  ['rpc/a.ts', "import type { Duplex } from 'node:stream';", 'no Node module'],
  ['lookup/a.ts', "import 'fs';", 'no Node module'],
  ['replica/client/a.ts', "import 'ws';", 'no Node module'],
  ['misc/a.ts', '', 'in no layer'],
])('it refuses %s with: %s', (file, text, why) => {
  expect(importFaults({ [file]: text })).toEqual([expect.stringContaining(why)]);
});

test('it refuses a cycle, even of types, and names its files', () => {
  const sources = {
    'ot/start.ts': "import './a.js';",
    'ot/a.ts': "import './b.js';",
    'ot/b.ts': "import './c.js';",
    'ot/c.ts': "import type { A } from './a.js';",
  };
  expect(importFaults(sources)).toEqual(['a cycle of imports: ot/a.ts -> ot/b.ts -> ot/c.ts -> ot/a.ts']);
});
