// npm run bench -- [filter...] [--json] [--runtime node|chromium|firefox]
//
// Each export of a *.bench.js file is a benchmark: an async function that returns results made by measure.js. Files
// named *.node.bench.js need Node; the others also run in browsers. A filter picks by file or export name.
import { readdirSync } from 'node:fs';
import { cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { inBrowser } from '../support/browser.js';

const { values, positionals: filters } = parseArgs({
  options: { json: { type: 'boolean' }, runtime: { type: 'string', default: 'node' } },
  allowPositionals: true,
});
const { runtime } = values;

const figure = (value) => value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

function print({ name, unit, ours, baseline, against, ratio, target, met }) {
  const verdict = target ? `  ${target} ${met ? 'met' : 'MISSED'}` : '';
  const columns = [`${figure(ours)} ${unit}`.padStart(13), `${figure(baseline)} ${unit}`.padStart(13)];
  console.log(`  ${name.padEnd(52)}${columns.join('')}  ${against.padEnd(34)}${figure(ratio).padStart(7)}x${verdict}`);
}

const results = [];
const files = readdirSync(new URL('.', import.meta.url)).filter((file) => file.endsWith('.bench.js'));
for (const file of files.filter((name) => runtime === 'node' || !name.includes('.node.'))) {
  const url = new URL(file, import.meta.url);
  for (const [name, benchmark] of Object.entries(await import(url))) {
    const title = `${file.split('.')[0]}/${name}`;
    if (filters.length > 0 && !filters.some((filter) => title.toLowerCase().includes(filter.toLowerCase()))) continue;
    if (!values.json) console.log(title);
    const rows = runtime === 'node' ? await benchmark() : await inBrowser(runtime, url, { name, timeoutMs: 600_000 });
    if (!values.json) rows.forEach(print);
    results.push(...rows.map((row) => ({ benchmark: title, ...row })));
  }
}

if (results.length === 0) {
  console.error(`No benchmark for ${runtime} matches: ${filters.join(', ')}`);
  process.exitCode = 2;
} else if (values.json) {
  console.log(JSON.stringify({ runtime, node: process.version, cpu: cpus()[0].model, results }, null, 2));
}
