// Turns the sections' records into the generated regions and the charts of docs/reference/performance.md and docs/reference/papers.md.
import { PUBLISHED } from '../published.js';
import { linesChart, linkChart, marginChart } from './charts.js';
import { byWork, figuresOf, isWebAssembly, rowsOf } from './results.js';
import { besideHelix, besidePaper, comparisons, ratiosByRuntime } from './tables.js';

const REGION = /(<!-- generated: (\w+) -->\n)[\s\S]*?(<!-- end -->)/g;
const GROWTH = /^growth\/|^lookup\/receiverMemory$|^extension\/memoryOfAStream$/;
/** Each of these tables has all the rows of its sections, with a target or without, but for those timed in each runtime. */
const TOPICS = {
  replicas: /^(replica-lookup|replicas|scan|contacts)\/|^voprf\/server$/,
  oneServer: /^one-server\//,
  largeTables: /^(shelf|ranges|shards)\//,
  roundTrips: /^round-trips\//,
  avx512: /^avx512\//,
  bundles: /^bundle\//,
  circuits: /^circuits\//,
  decks: /^(lookup|core)\//,
  extension: /^(extension|silent|products|emp\w*)\/(?!byLinkSpeed)/,
};
export const PAGES = ['performance.md', 'papers.md'];

function describeRun(records, targets) {
  if (records.length === 0) return '';
  const distinct = (field) => [...new Set(records.flatMap((record) => record[field] ?? []))].join('; ');
  const missed = targets.filter(({ met }) => !met).length;
  const failed = records.filter(({ errors }) => errors?.length > 0).map(({ name, place }) => `${name} (${place})`);
  return [
    `- Machine: ${distinct('machine')}.`,
    `- Software: ${distinct('version')}.`,
    `- Measured: ${distinct('date')}.`,
    ...(targets.length > 0
      ? [`- Targets, counting each runtime: ${targets.length - missed} met, ${missed} missed.`]
      : []),
    ...(failed.length > 0 ? [`- **Failed, in whole or in part:** ${failed.join(', ')}.`] : []),
  ].join('\n');
}

/** A region with nothing measured is empty, and such a chart is absent. */
export function render(records) {
  const [rows, figure] = [rowsOf(records), figuresOf(records)];
  const isGrowth = ({ section }) => GROWTH.test(section);
  const targets = rows.filter((row) => row.target && !isGrowth(row));
  const inWebAssembly = targets.filter(isWebAssembly);
  const isPaper = ({ name }) => name.startsWith('papers/');
  const topicOf = ({ section }) => Object.keys(TOPICS).find((topic) => TOPICS[topic].test(section));
  const inOnePlace = rows.filter((row) => !isGrowth(row) && !inWebAssembly.includes(row));
  const regions = {
    run: describeRun(
      records.filter((record) => !isPaper(record)),
      targets,
    ),
    papersRun: describeRun(records.filter(isPaper), []),
    ...Object.fromEntries(
      Object.keys(TOPICS).map((topic) => [topic, comparisons(inOnePlace.filter((row) => topicOf(row) === topic))]),
    ),
    webAssemblyTargets: ratiosByRuntime(inWebAssembly),
    nativeTargets: comparisons(inOnePlace.filter((row) => row.target && !topicOf(row))),
    peers: ratiosByRuntime(
      rows.filter(({ section }) => section.startsWith('peers/')),
      ['node', 'chromium'],
    ),
    growth: comparisons(rows.filter(isGrowth)),
    besideHelix: besideHelix(figure),
    ...Object.fromEntries(Object.keys(PUBLISHED).map((table) => [table, besidePaper(figure, table)])),
  };

  const charts = {};
  function draw(name, title, drawChart) {
    const svg = drawChart(title);
    if (svg) charts[name] = svg;
    regions[`${name}Chart`] = svg ? `![${title}](charts/${name}.svg)` : '';
  }
  draw('targets', 'WebAssembly: speed over the target. Left of the line is a miss', (title) =>
    marginChart(title, byWork(inWebAssembly)),
  );
  draw('helix', 'One transfer, all five phases, by the number of messages', (title) =>
    linesChart(title, figure, [
      ['Helix', 'phases', 'Helix total'],
      ['Priority, t = 1', 'phases', 'Priority total'],
    ]),
  );
  draw('extension', 'KOS extension with its base OTs, by the number of OTs', (title) =>
    linesChart(title, figure, [
      ['Loopback (the paper: 10 Gbit/s)', 'extensionLan', 'KOS'],
      ['50 ms, 100 Mbit/s', 'extensionWan', 'KOS'],
    ]),
  );
  draw('link', "Random OTs a second to a WebAssembly receiver, by the link's speed", (title) =>
    linkChart(
      title,
      rows.filter(({ section }) => section === 'silent/byLinkSpeed'),
    ),
  );
  return { regions, charts };
}

/** Replaces the pages' regions, and nothing else. Where nothing was measured, a region keeps what it has. */
export function fillPages(pages, regions) {
  const found = [...pages.join('').matchAll(REGION)].map((match) => match[2]);
  const wanted = Object.keys(regions);
  const odd = [...wanted, ...found].find((name) => !wanted.includes(name) || !found.includes(name));
  if (odd) throw new Error(`the pages and the report disagree on the region "${odd}"`);
  const fill = (whole, open, name, close) => (regions[name] ? `${open}\n${regions[name]}\n\n${close}` : whole);
  return pages.map((page) => page.replace(REGION, fill));
}
