// Checks the import rule of src-ts/, type imports included: `node scripts/imports.js`.
import { readFileSync } from 'node:fs';
import { isBuiltin } from 'node:module';
import { posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { fromRoot, listFiles } from './build/files.js';

const ENTRY_POINTS = 'the entry points';

/** A folder imports only from itself and from earlier rows. */
const LAYERS = [
  ['util'],
  ['kernels'],
  ['channel'],
  ['rpc'],
  ['primitives', 'core', 'voprf'],
  ['ot'],
  ['2pc', 'lookup'],
  ['files'],
  ['records'],
  ['server'],
  ['prf', 'deck'],
  ['replica'],
  ['receiver', 'roles'],
  [ENTRY_POINTS],
  ['cli'],
];

/** Only a file under a folder with one of these names may import a Node module or `ws`. All else runs in a browser. */
const NEEDS_NODE = /(^|\/)(node|files|records|server|build|publish|follow|serve|roles|cli)\//;

/** @param {string} file */
const folderOf = (file) => (file.includes('/') ? file.split('/')[0] : ENTRY_POINTS);

/** @param {string} file */
const layerOf = (file) => LAYERS.findIndex((folders) => folders.includes(folderOf(file)));

/**
 * The modules that a file names. TypeScript's quicker `preProcessFile` misses some, such as `export * as`.
 * @param {string} file
 * @param {string} text
 */
function importsOf(file, text) {
  /** @type {Set<string>} */
  const names = new Set();
  /** @param {ts.Node} node */
  function visit(node) {
    let name;
    if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) name = node.moduleSpecifier;
    else if (ts.isImportTypeNode(node) && ts.isLiteralTypeNode(node.argument)) name = node.argument.literal;
    else if (ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword) [name] = node.arguments;
    if (name && ts.isStringLiteralLike(name)) names.add(name.text);
    ts.forEachChild(node, visit);
  }
  visit(ts.createSourceFile(file, text, ts.ScriptTarget.Latest));
  return names;
}

/**
 * One cycle for each import that closes one.
 * @param {Map<string, string[]>} graph
 */
function cyclesIn(graph) {
  /** @type {string[][]} */
  const cycles = [];
  const finished = new Set();
  /** @type {(file: string, path: string[]) => void} */
  const visit = (file, path) => {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file]);
    else if (!finished.has(file)) {
      for (const target of graph.get(file) ?? []) visit(target, [...path, file]);
      finished.add(file);
    }
  };
  for (const file of graph.keys()) visit(file, []);
  return cycles;
}

/**
 * A line for each breach of the rule.
 * @param {Record<string, string>} sources Each file's text, by its path within src-ts/.
 */
export function importFaults(sources) {
  const faults = [];
  const graph = new Map();
  for (const [file, text] of Object.entries(sources)) {
    const names = importsOf(file, text);
    const targets = [...names]
      .filter((name) => name.startsWith('.'))
      .map((name) => posix.join(posix.dirname(file), name).replace(/\.js$/, '.ts'));
    graph.set(file, targets);

    if (layerOf(file) < 0) faults.push(`${file} is in no layer; add its folder to scripts/imports.js`);
    for (const target of targets) {
      if (folderOf(target) !== folderOf(file) && layerOf(target) >= layerOf(file)) {
        faults.push(`${file} imports ${target}, but ${folderOf(target)} does not come before ${folderOf(file)}`);
      }
    }
    for (const name of names) {
      if (/^helix-ot($|\/)/.test(name)) faults.push(`${file} imports ${name}; use a relative path`);
      if ((isBuiltin(name) || name === 'ws') && !NEEDS_NODE.test(file)) {
        faults.push(`${file} imports ${name}, but protocol code may use no Node module`);
      }
    }
  }
  return [...faults, ...cyclesIn(graph).map((cycle) => `a cycle of imports: ${cycle.join(' -> ')}`)];
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const files = listFiles('src-ts', /\.c?ts$/);
  const sources = files.map((file) => [posix.relative('src-ts', file), readFileSync(fromRoot(file), 'utf8')]);
  for (const fault of importFaults(Object.fromEntries(sources))) {
    console.error(fault);
    process.exitCode = 1;
  }
}
