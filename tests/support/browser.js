import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { findProgram } from './requires.js';

/** Debian keeps WebKitGTK's browser off the PATH. */
const findMiniBrowser = () =>
  (existsSync('/usr/lib') ? readdirSync('/usr/lib') : [])
    .flatMap((folder) => ['4.1', '4.0'].map((version) => `/usr/lib/${folder}/webkit2gtk-${version}/MiniBrowser`))
    .find(existsSync);

export const BROWSERS = {
  chromium: process.env.CHROMIUM ?? findProgram('chromium', 'chromium-browser', 'google-chrome'),
  firefox: process.env.FIREFOX ?? findProgram('firefox-esr', 'firefox'),
  webkit: process.env.WEBKIT ?? findMiniBrowser(),
};

export const CHROMIUM_FLAGS = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
  // No test reaches beyond this machine. Names that end in .test lead to it.
  '--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost',
];

/** The command that starts each browser. */
const LAUNCH = {
  chromium: (profile) => [
    BROWSERS.chromium,
    '--headless',
    '--remote-debugging-port=0',
    `--user-data-dir=${profile}`,
    ...CHROMIUM_FLAGS,
    ...(process.getuid?.() === 0 ? ['--no-sandbox'] : []),
  ],
  async firefox(profile) {
    // Firefox would otherwise look up its maker's servers.
    await writeFile(join(profile, 'user.js'), 'user_pref("network.dns.disabled", true);');
    return [BROWSERS.firefox, '--headless', '--no-remote', '--profile', profile];
  },
  webkit: (profile) => ['env', `HOME=${profile}`, `TMPDIR=${profile}`, 'xvfb-run', '--auto-servernum', BROWSERS.webkit],
};

/** Opens a URL in a headless browser until `until` settles, and returns its result. */
export async function visit(browser, url, until, flags = []) {
  const profile = await mkdtemp(join(tmpdir(), 'helix-ot-browser-'));
  const [program, ...args] = await LAUNCH[browser](profile);
  const child = spawn(program, [...args, ...flags, url], { stdio: 'ignore', detached: true });
  const exit = once(child, 'exit');
  try {
    return await Promise.race([until, exit.then(() => Promise.reject(new Error(`${browser} exited early`)))]);
  } finally {
    if (child.exitCode === null) process.kill(-child.pid, 'SIGKILL');
    await exit;
    await rm(profile, { recursive: true, force: true, maxRetries: 5 });
  }
}

/**
 * Bundles a module against the built package, calls one of its exports in a browser, and returns the result.
 * The argument and the result travel as JSON. `headers` go on every response. A `signal` replaces `timeoutMs`.
 */
export async function inBrowser(
  browser,
  moduleUrl,
  { name = 'default', argument, headers, timeoutMs = 50_000, signal } = {},
) {
  const path = fileURLToPath(moduleUrl);
  const contents = `
    import * as module from ${JSON.stringify(path)};
    (async () => module[${JSON.stringify(name)}](${JSON.stringify(argument) ?? ''}))()
      .then((value) => ({ value }), (error) => ({ error: error + '\\n' + error?.stack }))
      .then((outcome) => fetch('/outcome', { method: 'POST', body: JSON.stringify(outcome) }));`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: dirname(path) },
    bundle: true,
    splitting: true,
    format: 'esm',
    outdir: '/',
    write: false,
    external: ['node:*'],
  });
  const scripts = new Map(outputFiles.map((file) => [file.path, file.contents]));

  const server = createServer((request, response) => {
    if (request.url === '/outcome') return json(request).then((outcome) => server.emit('outcome', outcome));
    const script = scripts.get(request.url);
    response.writeHead(200, { 'content-type': script ? 'text/javascript' : 'text/html', ...headers });
    response.end(script ?? '<!doctype html><meta charset="utf-8"><script type="module" src="/stdin.js"></script>');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    const posted = once(server, 'outcome', { signal: signal ?? AbortSignal.timeout(timeoutMs) });
    const [{ value, error }] = await visit(browser, `http://127.0.0.1:${server.address().port}/`, posted);
    if (error) throw new Error(`in ${browser}: ${error}`);
    return value;
  } finally {
    server.closeAllConnections();
    server.close();
  }
}
