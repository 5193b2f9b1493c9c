// From the installed package: a folder of a hundred documents is published, and a page fetches one from two servers.
import { createHash, randomBytes } from 'node:crypto';
import { mkdir, mkdtemp, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, inject, onTestFinished, test } from 'vitest';
import { launch } from '../browser/support.js';
import { LONG_TASK, mostWorkInTask } from '../browser/work.js';
import { BROWSERS } from '../support/browser.js';
import { range } from '../support/range.js';
import { lacks } from '../support/requires.js';
import { bundle } from './esbuild.js';
import { binOf } from './install.js';
import { site } from './pages.js';
import { run, start } from './processes.js';

const { app, projects } = inject('packed');
const LONGEST = 20_000_000;

/** A PDF of one page, which shows a picture of noise of about that many bytes. */
function pdfOf(bytes) {
  const rows = Math.ceil(bytes / 1000);
  const stream = (entries, data) => [`<< ${entries} /Length ${data.length} >>\nstream\n`, data, '\nendstream'];
  const objects = [
    ['<< /Type /Catalog /Pages 2 0 R >>'],
    ['<< /Type /Pages /Kids [3 0 R] /Count 1 >>'],
    [
      '<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents 4 0 R /Resources << /XObject << /I 5 0 R >> >> >>',
    ],
    stream('', '600 0 0 800 0 0 cm /I Do'),
    stream(
      `/Subtype /Image /Width 1000 /Height ${rows} /ColorSpace /DeviceGray /BitsPerComponent 8`,
      randomBytes(1000 * rows),
    ),
  ].map((parts, i) => Buffer.concat([`${i + 1} 0 obj\n`, ...parts, '\nendobj\n'].map((part) => Buffer.from(part))));
  const head = Buffer.from('%PDF-1.4\n');
  const startOf = (count) => objects.slice(0, count).reduce((sum, { length }) => sum + length, head.length);
  const table = range(5, (i) => `${`${startOf(i)}`.padStart(10, '0')} 00000 n \n`).join('');
  const end = `xref\n0 6\n0000000000 65535 f \n${table}trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n${startOf(5)}\n%%EOF\n`;
  return Buffer.concat([head, ...objects, Buffer.from(end)]);
}

test.skipIf(lacks(BROWSERS.chromium, 'Chromium'))('a page fetches a PDF of 20 MB, byte for byte', async () => {
  const place = await mkdtemp(join(projects, 'documents-'));
  await mkdir(join(place, 'papers/2026'), { recursive: true });
  const hashes = await Promise.all(
    range(100, async (i) => {
      const pdf = pdfOf(LONGEST / (i + 1) ** 1.6);
      await writeFile(join(place, `papers/2026/report ${i}.pdf`), pdf);
      return createHash('sha256').update(pdf).digest('hex');
    }),
  );

  const command = (line) => [binOf(app, 'helix-ot'), ...line.split(' '), '--json'];
  const published = await run(place, command('publish papers/ --name papers --to public --state private'));
  const { publisherKey, tableKeyFile, count } = JSON.parse(published.stdout);
  const env = { HELIX_OT_SECRET: randomBytes(32).toString('hex'), XDG_STATE_HOME: place };
  async function serve(line) {
    const follow = `--follow public --publisher-key ${publisherKey} --port 0`;
    const { match, stop } = await start(place, command(`${line} ${follow}`), /"url":"([^"]+)"/, env);
    onTestFinished(stop);
    return match[1];
  }
  const [sender, helper] = await Promise.all([serve(`sender --open --table-key ${tableKeyFile}`), serve('helper')]);

  await writeFile(join(app, 'documents.js'), "export { connect } from 'helix-ot';");
  const folder = await bundle(['documents.js'], { format: 'esm', splitting: true });
  await writeFile(join(folder, 'index.html'), '<!doctype html>');
  const browser = await launch();
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto((await site(folder)).url);
  const servers = JSON.stringify({ sender, helper, publisherKey });
  await page.evaluate(
    `import('/documents.js').then(async ({ connect }) => (globalThis.receiver = await connect(${servers})) && 0)`,
  );

  const lookUp = (key) =>
    page.evaluate(async (wanted) => {
      const { receiver } = globalThis;
      const moved = () => receiver.stats.bytesSent + receiver.stats.bytesReceived;
      const [before, heard] = [moved(), []];
      const onProgress = ({ phase, done, total }) => phase === 'shelf' && heard.push(done / total);
      globalThis.record = await receiver.lookup(wanted, { onProgress });
      return { bytes: moved() - before, heard };
    }, key);
  const hashOfRecord = () =>
    page.evaluate(async () => {
      const hash = globalThis.record && new Uint8Array(await crypto.subtle.digest('SHA-256', globalThis.record));
      return hash && Array.from(hash, (byte) => byte.toString(16).padStart(2, '0')).join('');
    });

  const { bytes, heard } = await lookUp('2026/report 0.pdf');
  expect([count, await hashOfRecord(), heard.length > 4, heard.at(-1)]).toEqual([100, hashes[0], true, 1]);
  expect(bytes).toBeLessThan(2.2 * LONGEST);
  for (const i of [1, 99, 100]) {
    // Only the keep-alive messages can differ.
    expect(Math.abs((await lookUp(`2026/report ${i}.pdf`)).bytes - bytes)).toBeLessThan(200);
    expect(await hashOfRecord()).toBe(hashes[i]);
  }
  expect(await mostWorkInTask(browser, page, () => lookUp('2026/report 0.pdf'))).toBeLessThan(LONG_TASK);
});
