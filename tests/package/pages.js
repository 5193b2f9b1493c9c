import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { visit } from '../support/browser.js';

const TYPES = { '.html': 'text/html', '.js': 'text/javascript' };

/** Serves on loopback until the test ends. */
async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `http://127.0.0.1:${server.address().port}`;
}

/** Serves a folder. `requested` collects the paths that are asked for. */
export async function site(folder, headers) {
  const requested = [];
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, 'http://site').pathname.replace(/\/$/, '/index.html');
    requested.push(path);
    const body = await readFile(join(folder, path)).catch(() => undefined);
    response.writeHead(body ? 200 : 404, { 'content-type': TYPES[extname(path)] ?? 'text/plain', ...headers });
    response.end(body);
  });
  return { url: await listen(server), requested };
}

/** Has the page at `url`, which runs app/page.js, do a job, and returns the outcome. */
export async function inPage(browser, url, job) {
  const inbox = createServer(async (request, response) => {
    inbox.emit('outcome', await json(request));
    response.end();
  });
  const query = new URLSearchParams({ job: JSON.stringify(job), report: await listen(inbox) });
  const posted = once(inbox, 'outcome', { signal: AbortSignal.timeout(150_000) });
  const [outcome] = await visit(browser, `${url}/?${query}`, posted);
  return outcome;
}
