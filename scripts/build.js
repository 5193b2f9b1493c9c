// Installs and builds whatever is missing or out of date. Needs only Node, and a C compiler for the native addons.
import { execSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { generateEntries, generateTypes } from './build/bindings.js';
import { fromRoot, root } from './build/files.js';
import { embedModules } from './embed.js';
import { removeStaleModules, removeStaleOutput } from './stale.js';

/**
 * Tools print to stderr, because `npm pack` and `npm run bench` put their results on stdout.
 * @param {string} command
 */
const shell = (command) => execSync(command, { cwd: root, stdio: ['ignore', 2, 2] });

if (!existsSync(fromRoot('node_modules/typescript'))) shell('npm ci --include=dev --ignore-scripts');

const modules = generateEntries();
const names = modules.map(({ name }) => name);
removeStaleModules(root, names);
generateTypes(modules);
await embedModules(names);
shell('node node_modules/typescript/bin/tsc');
removeStaleOutput(root);
await (await import('./demo.js')).buildDemo();
await (await import('./build/native.js')).buildNativeOrWarn();
