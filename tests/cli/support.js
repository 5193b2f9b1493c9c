// The built command, run as real processes.
import { execFileSync, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { afterAll, vi } from 'vitest';
import { scratch } from '../support/scratch.js';
import { SECRET } from '../support/servers.js';

export const BIN = fileURLToPath(new URL('../../dist/cli/bin.cjs', import.meta.url));

export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

export const jsonLines = (text) => (text.match(/.*\n/g) ?? []).map((line) => JSON.parse(line));

/** A folder to work in, and ways to run programs there. All are gone when the file's tests end. */
export function workspace() {
  const { folder, path, write: file } = scratch();
  const started = [];
  afterAll(async () => {
    for (const { child, killSignal } of started) child.kill(killSignal);
    await Promise.all(started.map(({ ended }) => ended));
  });

  /** `stdout` and `stderr` grow as it runs, and `ended` resolves to the same object with its `status`. Each has its own state. */
  function launch(program, args, { env, input, killSignal = 'SIGKILL', ...options } = {}) {
    const inherited = Object.entries(process.env).filter(([name]) => !/^(HELIX_OT|UV_THREADPOOL)_/.test(name));
    const child = spawn(program, args, {
      cwd: folder,
      env: {
        ...Object.fromEntries(inherited),
        HELIX_OT_SECRET: SECRET,
        XDG_STATE_HOME: path(`state-${started.length}`),
        ...env,
      },
      ...options,
    });
    const running = { child, killSignal, stdout: '', stderr: '' };
    const changes = new EventEmitter();
    const changed = () => changes.emit('change');
    for (const name of ['stdout', 'stderr']) {
      child[name].setEncoding('utf8').on('data', (text) => {
        running[name] += text;
        changed();
      });
    }
    if (input !== undefined) child.stdin.end(input);
    running.ended = once(child, 'close').then(([status]) => Object.assign(running, { status }));
    /** Resolves with the first truthy result of `find`, which is tried whenever the program prints. */
    running.until = async (find) => {
      while (!find()) {
        if ('status' in running) throw new Error(`the program ended first:\n${running.stderr}`);
        await once(changes, 'change');
      }
      return find();
    };
    running.printed = (text) => running.until(() => running.stdout.includes(text) || running.stderr.includes(text));
    running.ended.then(changed, changed);
    started.push(running);
    return running;
  }

  const start = (args, options) => launch(process.execPath, [BIN, ...args.map(String)], options);

  /** Resolves once the server is listening, with what it announced. */
  async function serve([role, ...args], options) {
    const server = start([role, '--json', '--port', 0, ...args], options);
    await Promise.race([once(server.child.stdout, 'data'), server.ended]);
    if (!server.stdout) throw new Error(server.stderr);
    // A server under load logs a great deal, so each line is parsed once.
    const byMessage = new Map();
    let parsed = 0;
    function logged(msg) {
      const fresh = server.stderr.slice(parsed, server.stderr.lastIndexOf('\n') + 1);
      parsed += fresh.length;
      for (const line of jsonLines(fresh))
        (byMessage.get(line.msg) ?? byMessage.set(line.msg, []).get(line.msg)).push(line);
      return [...(byMessage.get(msg) ?? [])];
    }
    const awaitLog = (msg, nth = 0) => server.until(() => logged(msg)[nth]);
    return Object.assign(server, JSON.parse(server.stdout), { logged, awaitLog });
  }

  /** A self-signed certificate for 127.0.0.1. */
  function certificate(prefix = '') {
    const [cert, key] = [path(`${prefix}cert.pem`), path(`${prefix}tls.pem`)];
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2';
    // Authorities are found by name, so no two may share one.
    const subject = ['-subj', `/CN=${randomUUID()}`];
    const names = ['-addext', 'subjectAltName=IP:127.0.0.1', '-out', cert, '-keyout', key];
    execFileSync('openssl', [...request.split(' '), ...subject, ...names], { stdio: 'pipe' });
    return { cert, key };
  }

  return { folder, path, file, launch, start, run: (args, options) => start(args, options).ended, serve, certificate };
}
