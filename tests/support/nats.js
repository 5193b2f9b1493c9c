import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { findProgram } from './requires.js';

export const natsServer = findProgram('nats-server');

/** A real nats-server on loopback. By default it picks its port. */
export async function startNats({ port = -1, args = [] } = {}) {
  const child = spawn(natsServer, ['--addr', '127.0.0.1', '--port', `${port}`, ...args], {
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const closed = once(child, 'close');
  let log = '';
  await new Promise((ready, fail) => {
    createInterface(child.stderr).on('line', (line) => {
      log += `${line}\n`;
      if (line.includes('Server is ready')) ready();
    });
    closed.then(() => fail(new Error(`nats-server ended before it was ready:\n${log}`)), fail);
  });
  const [, bound] = /Listening for client connections on 127\.0\.0\.1:(\d+)/.exec(log);
  async function close() {
    child.kill('SIGKILL');
    await closed;
  }
  return { url: `nats://127.0.0.1:${bound}`, port: Number(bound), pid: child.pid, close };
}
