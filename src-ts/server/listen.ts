import { once } from 'node:events';
import type { Server } from 'node:http';
import https from 'node:https';

export async function listen(server: Server, port = 0, host = '127.0.0.1'): Promise<void> {
  await once(server.listen({ port, host, backlog: 4096 }), 'listening');
}

/** The origin at which this machine can reach a server. The scheme gains an "s" if the server has TLS. */
export function originOf(server: Server, scheme: 'http' | 'ws'): string {
  const bound = server.address();
  if (!bound || typeof bound === 'string') throw new Error('the HTTP server is not listening on a port');
  const address = ['0.0.0.0', '::'].includes(bound.address) ? '127.0.0.1' : bound.address;
  const host = address.includes(':') ? `[${address}]` : address;
  return `${scheme}${server instanceof https.Server ? 's' : ''}://${host}:${bound.port}`;
}
