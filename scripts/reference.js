// Writes docs/reference/api.md from the built declarations and their comments, and the tables of docs/reference/cli.md from
// the built command. With --check it fails if either page is out of date.
import { readFileSync } from 'node:fs';
import ts from 'typescript';
import { fromRoot, writeIfChanged } from './build/files.js';
import { withCommandTables } from './command-tables.js';

/** @type {{ exports: Record<string, { types?: string }> }} */
const { exports } = JSON.parse(readFileSync(fromRoot('package.json'), 'utf8'));
const entries = Object.entries(exports).flatMap(([path, { types }]) =>
  types ? [{ name: `helix-ot${path.slice(1)}`, file: fromRoot(types) }] : [],
);
const program = ts.createProgram(
  entries.map(({ file }) => file),
  { module: ts.ModuleKind.NodeNext, types: [], noLib: true },
);
const checker = program.getTypeChecker();

/** @param {ts.Symbol} symbol */
const resolved = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);

/**
 * The statements of this package that declare a symbol.
 * @param {ts.Symbol} symbol
 */
const statementsOf = (symbol) =>
  (symbol.declarations ?? [])
    .map((node) => (ts.isVariableDeclaration(node) ? node.parent.parent : node))
    .filter((node) => node.parent && ts.isSourceFile(node.parent) && node.parent.fileName.startsWith(fromRoot('dist')));

/** @param {ts.Node} statement */
function textOf(statement) {
  const source = statement.getSourceFile().text;
  const comment = ts
    .getLeadingCommentRanges(source, statement.pos)
    ?.map(({ pos, end }) => source.slice(pos, end))
    .at(-1);
  const code = statement
    .getText()
    .replace(/^(export )?(declare )?/, '')
    .replace(/^ +(#private|private .*);\n/gm, '');
  return [...(comment && !comment.includes('@module') ? [comment] : []), code.replaceAll('    ', '  ')].join('\n');
}

/** Each symbol is shown once, under the first entry point that exports it or needs it. */
const shown = new Set();

/** @param {{ name: string, file: string }} entry */
function sectionOf({ name, file }) {
  const module = checker.getSymbolAtLocation(/** @type {ts.SourceFile} */ (program.getSourceFile(file)));
  const exported = checker.getExportsOfModule(/** @type {ts.Symbol} */ (module)).map(resolved);
  const values = exported.filter(({ flags }) => flags & ts.SymbolFlags.Value);
  const symbols = new Set([...values, ...exported]);
  /** @param {ts.Node} node */
  const addTypesUsedIn = (node) => {
    const symbol = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
    if (symbol) symbols.add(resolved(symbol));
    node.forEachChild(addTypesUsedIn);
  };
  const blocks = [];
  for (const symbol of symbols) {
    const statements = shown.has(symbol) ? [] : statementsOf(symbol);
    shown.add(symbol);
    statements.forEach(addTypesUsedIn);
    blocks.push(...statements.map(textOf));
  }
  const names = values.map((symbol) => `\`${symbol.name}\``).join(', ');
  return `## \`${name}\`\n\nExports ${names}.\n\n\`\`\`ts\n${blocks.join('\n\n')}\n\`\`\`\n`;
}

const read = (/** @type {string} */ path) => readFileSync(fromRoot(path), 'utf8');
const intro = ['# API reference\n', 'Generated from the source by `npm run docs`.\n'];
const pages = {
  'docs/reference/api.md': [...intro, ...entries.map(sectionOf)].join('\n'),
  'docs/reference/cli.md': await withCommandTables(read('docs/reference/cli.md')),
};
for (const [path, page] of Object.entries(pages)) {
  if (!process.argv.includes('--check')) {
    writeIfChanged(path, page);
  } else if (page !== read(path)) {
    console.error(`${path} is out of date: run "npm run docs"`);
    process.exitCode = 1;
  }
}
