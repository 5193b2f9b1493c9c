import { socketUrl } from '../channel/socket.js';
import { isLoopback } from './network.js';

/** The one host that a sender ever calls. Its operator names it; no receiver can. */
export interface HelperAddress {
  /** ws: or wss:. */
  url: URL;
  /** The PEM certificates to trust, in place of the system's. */
  ca: Buffer | undefined;
}

/** Whoever reads the link to the helper, and can enrol as a receiver, has the whole table. */
export function helperUrlOf(helper: string | URL, insecure: boolean): URL {
  const url = socketUrl('helper', helper);
  if (url.protocol === 'ws:' && !insecure && !isLoopback(url)) {
    throw new RangeError(
      `the helper at ${url.host} is off loopback, so it needs TLS: give a wss: URL, or allow an insecure helper`,
    );
  }
  return url;
}

/** The URL of one of the helper's endpoints. */
export function endpointOf({ url }: HelperAddress, name: string): URL {
  const endpoint = new URL(url);
  endpoint.pathname = `${url.pathname.replace(/\/$/, '')}/-/${name}`;
  return endpoint;
}
