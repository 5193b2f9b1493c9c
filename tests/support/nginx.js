import { chmodSync, readFileSync } from 'node:fs';
import tls from 'node:tls';
import { expect, vi } from 'vitest';
import { findProgram } from './requires.js';

export const NGINX = findProgram('openssl') && findProgram('nginx');

/** Has this process trust a certificate, as NODE_EXTRA_CA_CERTS would, had it been set before the process began. */
export function trust(certFile) {
  const { connect } = tls;
  vi.spyOn(tls, 'connect').mockImplementation((options) => connect({ ...options, ca: readFileSync(certFile) }));
}

/**
 * Runs docs/operate/nginx.conf with only its addresses and paths changed. `servers` are two senders and then two helpers, and
 * `ports` are where nginx listens for each pair.
 */
export async function startNginx({ folder, file, launch }, { servers, ports, cert, key, edit = (text) => text }) {
  const [upstreams, listening] = [servers.map(({ url }) => new URL(url).host), [...ports]];
  const shipped = edit(readFileSync(new URL('../../docs/operate/nginx.conf', import.meta.url), 'utf8'))
    .replace(/server 127\.0\.0\.1:\d+/g, () => `server ${upstreams.shift()}`)
    .replace(/listen 443/g, () => `listen 127.0.0.1:${listening.shift()}`)
    .replace(/\/etc\/helix-ot\/\w+-chain\.pem/g, cert)
    .replace(/\/etc\/helix-ot\/\w+-tls\.pem/g, key)
    .replaceAll('/var/log/nginx', folder);
  expect([upstreams, listening]).toEqual([[], []]);
  const temporary = ['client_body', 'proxy', 'fastcgi', 'uwsgi', 'scgi'].map((use) => `${use}_temp_path ${use};`);
  const main = `daemon off; pid nginx.pid; worker_processes 2; error_log stderr notice; events {}
      http { access_log off; ${temporary.join(' ')} include ${file('helix-ot.conf', shipped)}; }`;
  chmodSync(folder, 0o755);
  const proxy = launch(NGINX, ['-p', folder, '-e', 'stderr', '-c', file('nginx.conf', main)], {
    killSignal: 'SIGTERM',
  });
  await proxy.printed('start worker process');
  return proxy;
}
