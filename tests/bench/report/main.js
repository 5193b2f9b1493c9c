// npm run bench:report -- [filter...] [--runtime node|chromium|firefox]... [--long] [--quick] [--render]
//
// Reruns the speed targets and the papers' tables, and writes the measured parts of their two pages. Each section's
// results are kept under build/, so a filter reruns some sections and the page still shows all.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { parseArgs } from 'node:util';
import { BROWSERS } from '../../support/browser.js';
import { fillPages, PAGES, render } from './page/page.js';
import { SECTIONS } from './sections.js';

const flag = { type: 'boolean' };
const { values: options, positionals: filters } = parseArgs({
  options: { runtime: { type: 'string', multiple: true }, long: flag, quick: flag, render: flag },
  allowPositionals: true,
});
const { quick, long } = options;
const runtimes = options.runtime ?? (quick ? ['node'] : ['node', 'chromium', 'firefox']);

const root = new URL('../../../', import.meta.url);
const cache = new URL(quick ? 'build/report-quick/' : 'build/report/', root);
const output = quick ? new URL('page/', cache) : new URL('docs/reference/', root);

function versionOf(runtime) {
  if (runtime === 'node') return `Node ${process.versions.node}`;
  const words = execFileSync(BROWSERS[runtime], ['--version'], { encoding: 'utf8', stdio: 'pipe' });
  return /\w+ [\d.]+/.exec(words)[0];
}

async function measure({ name, place, runtime, run }) {
  const began = performance.now();
  const record = { name, place, date: new Date().toISOString().slice(0, 10) };
  record.machine = `${cpus()[0].model}, ${cpus().length} cores, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  try {
    if (runtime !== 'node' && !BROWSERS[runtime]) throw new Error(`${runtime} is not installed`);
    Object.assign(record, { version: versionOf(runtime) }, await run({ quick, long }));
  } catch (error) {
    record.errors = [error.message];
  }
  writeFileSync(new URL(`${name.replace('/', '-')}.${place}.json`, cache), JSON.stringify(record));
  console.error(`${((performance.now() - began) / 1000).toFixed(1).padStart(6)} s  ${name}, ${place}`);
  for (const message of record.errors ?? []) console.error(`FAILED: ${message}`);
  if (record.errors?.length > 0) process.exitCode = 1;
}

const isWanted = ({ name, place, runtime, small }) =>
  runtimes.includes(runtime) &&
  (small || !quick) &&
  (filters.length === 0 || filters.some((filter) => `${name}.${place}`.toLowerCase().includes(filter.toLowerCase())));

const wanted = SECTIONS.filter(isWanted);
if (wanted.length === 0) {
  const names = new Set(SECTIONS.map(({ name }) => name));
  console.error(`No section matches. The sections are ${[...names].join(', ')}`);
  process.exit(2);
}

for (const folder of [cache, new URL('charts/', output)]) mkdirSync(folder, { recursive: true });
if (quick) process.env.BENCH_QUICK = '1';
if (!options.render) for (const section of wanted) await measure(section);

const saved = readdirSync(cache)
  .filter((file) => file.endsWith('.json'))
  .map((file) => JSON.parse(readFileSync(new URL(file, cache), 'utf8')));
const records = SECTIONS.flatMap(({ name, place }) => saved.filter((one) => one.name === name && one.place === place));
const { regions, charts } = render(records);
for (const [name, svg] of Object.entries(charts)) writeFileSync(new URL(`charts/${name}.svg`, output), svg);
const pages = PAGES.map((name) => readFileSync(new URL(`docs/reference/${name}`, root), 'utf8'));
for (const [i, page] of fillPages(pages, regions).entries()) writeFileSync(new URL(PAGES[i], output), page);
for (const [name, text] of Object.entries(regions)) if (text) console.log(`## ${name}\n\n${text}\n`);
