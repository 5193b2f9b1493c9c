import { socketUrl } from '../channel/socket.js';
import type { ServerRole } from '../rpc/messages.js';
import { isLoopback } from './network.js';

/** A server that this one calls: a sender's helper, or a sender that a helper follows. No receiver can name it. */
export interface ServerAddress {
  /** ws: or wss:. */
  url: URL;
  caFile: string | undefined;
  /** What that file last held: the certificates to trust, in place of Node's bundled authorities. */
  ca?: string;
}

/** Whoever reads a link between the servers, and can enrol as a receiver, may get the whole table. */
export function addressOf(
  role: ServerRole,
  address: string | URL,
  insecure: boolean | undefined,
  caFile: string | undefined,
): ServerAddress {
  const url = socketUrl(role, address);
  if (url.protocol === 'ws:' && !insecure && !isLoopback(url.hostname)) {
    throw new RangeError(
      `the ${role} at ${url.host} is off loopback, so it needs TLS: give a wss: URL, or allow an insecure ${role}`,
    );
  }
  return { url, caFile };
}

/** The URL of one of that server's routes. */
export function endpointOf({ url }: ServerAddress, name: string): URL {
  const endpoint = new URL(url);
  endpoint.pathname = `${url.pathname.replace(/\/$/, '')}/-/${name}`;
  return endpoint;
}
