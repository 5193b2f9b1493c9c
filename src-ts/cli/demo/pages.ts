// The web server for the demo's pages. It answers from memory, so that a request's path never reaches the disk.
import { readdir, readFile } from 'node:fs/promises';
import { createServer, type Server } from 'node:http';
import { extname } from 'node:path';
import { listen, originOf } from '../../server/listen.js';
import { UsageError } from '../failure.js';
import { healthUrlOf, type Site } from './contract.js';
import { DEFAULT_PORT } from './flags.js';

const BUILT_PAGES = new URL('../../demo/', import.meta.url);

/** A request with any other Host comes from a site that has pointed its DNS at this machine, and is refused. */
const HOSTS = ['127.0.0.1', 'localhost'];

const TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.css': 'text/css',
  '.js': 'text/javascript',
  '.json': 'application/json',
  '.svg': 'image/svg+xml',
  '.txt': 'text/plain',
};

export interface Pages {
  url: string;
  origins: string[];
  /** Starts to serve the pages. Until then every request gets a 503 that reloads itself. */
  open(site: Site, wordNetNotice: string | undefined): void;
  close(): void;
}

/** A page also asks each server for its health, over HTTP. */
const policyFor = (sockets: string[]): string =>
  [
    "default-src 'none'",
    "script-src 'self' 'wasm-unsafe-eval'",
    "style-src 'self'",
    "img-src 'self'",
    ["connect-src 'self'", ...sockets, ...sockets.map(healthUrlOf)].join(' '),
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');

async function takePort(server: Server, port: number | undefined): Promise<void> {
  try {
    await listen(server, port ?? DEFAULT_PORT);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    if (port !== undefined) throw new UsageError(`port ${port} is taken; give another in PORT or --port, or 0 for any`);
    await listen(server, 0);
  }
}

export async function listenForPages(port: number | undefined): Promise<Pages> {
  const files = new Map<string, string | Buffer>();
  for (const name of await readdir(BUILT_PAGES)) files.set(`/${name}`, await readFile(new URL(name, BUILT_PAGES)));
  let sockets: string[] = [];

  const server = createServer(({ method, url = '/', headers }, response) => {
    const answer = (status: number, body: string | Buffer, type = 'text/plain'): void => {
      response.writeHead(status, {
        'content-type': `${type}; charset=utf-8`,
        'content-security-policy': policyFor(sockets),
        'x-content-type-options': 'nosniff',
        'cross-origin-resource-policy': 'same-origin',
        'cache-control': 'no-store',
      });
      response.end(body);
    };
    const path = url.replace(/\?.*/, '').replace(/^\/$/, '/index.html');
    const body = files.get(path);
    if (!HOSTS.includes(`${headers.host}`.replace(/:\d+$/, ''))) answer(403, `Use ${HOSTS.join(' or ')}.\n`);
    else if (method !== 'GET' && method !== 'HEAD') answer(405, 'Only GET is allowed.\n');
    else if (sockets.length === 0) {
      response.setHeader('refresh', 1);
      answer(503, 'The demo is building its tables.\n');
    } else if (body === undefined) answer(404, 'There is no such page.\n');
    else answer(200, body, TYPES[extname(path)]);
  });
  await takePort(server, port);

  const url = new URL(originOf(server, 'http'));
  return {
    url: url.href,
    origins: HOSTS.map((hostname) => Object.assign(new URL(url), { hostname }).origin),
    open(site, wordNetNotice) {
      files.set('/demo.json', JSON.stringify(site));
      if (wordNetNotice) files.set('/wordnet-licence.txt', wordNetNotice);
      sockets = [site.sender, site.helper];
    },
    close() {
      server.close().closeAllConnections();
    },
  };
}
