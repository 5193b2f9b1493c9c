import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { extname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { visit } from '../support/browser.js';
import { run } from './processes.js';

const TYPES = { '.html': 'text/html', '.js': 'text/javascript' };

/** Serves on loopback until the test ends, and returns the host and port. */
async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  return `127.0.0.1:${server.address().port}`;
}

const filesOf =
  (folder, headers, requested = []) =>
  async (request, response) => {
    const path = new URL(request.url, 'http://site').pathname.replace(/\/$/, '/index.html');
    requested.push(path);
    const body = await readFile(join(folder, path)).catch(() => undefined);
    response.writeHead(body ? 200 : 404, { 'content-type': TYPES[extname(path)] ?? 'text/plain', ...headers });
    response.end(body);
  };

/** Serves a folder. `requested` collects the paths that are asked for. */
export async function site(folder, headers) {
  const requested = [];
  return { url: `http://${await listen(createServer(filesOf(folder, headers, requested)))}`, requested };
}

/** Serves a folder over https:, with a certificate that nobody has signed, and returns its URL. */
export async function secureSite(folder) {
  const command = 'openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -keyout -';
  const { stdout: pem } = await run(folder, command.split(' '));
  return `https://${await listen(createSecureServer({ key: pem, cert: pem }, filesOf(folder)))}`;
}

/** A URL to post to, and a promise of the first JSON that is posted there. */
export async function inbox() {
  const server = createServer(async (request, response) => {
    server.emit('outcome', await json(request));
    response.end();
  });
  const url = `http://${await listen(server)}`;
  return { url, outcome: once(server, 'outcome', { signal: AbortSignal.timeout(150_000) }).then(([value]) => value) };
}

/** Has the page at `url`, which runs app/page.js, do a job, and returns the outcome. `flags` are the browser's. */
export async function inPage(browser, url, job, flags) {
  const { url: report, outcome } = await inbox();
  return visit(browser, `${url}/?${new URLSearchParams({ job: JSON.stringify(job), report })}`, outcome, flags);
}
