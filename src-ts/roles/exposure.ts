// A sender with no policy gives every record to whoever asks for long enough, so it serves secret ones only to
// this machine.
import type { IncomingMessage } from 'node:http';
import { isLocal, isLoopback } from '../server/network.js';
import type { ServerOptions } from '../server/options.js';
import { OtError } from '../util/errors.js';

export function checkUnexposed({ server, host = '127.0.0.1', trustProxy }: ServerOptions): void {
  const bound = server?.address();
  // A Unix socket is reached through a proxy.
  const address = typeof bound === 'string' ? '' : (bound?.address ?? host);
  if (isLoopback(address) && !trustProxy) return;
  throw new TypeError(
    'off loopback or behind a proxy, anyone could read every record: require tokens or set a quota (authorize, ' +
      'or --jwt-issuer and --quota), or say that this is meant (open, or --open)',
  );
}

/** A browser on this machine connects for any site that it shows. A sandboxed frame hides its site behind "null". */
function isFromAnotherSite({ headers: { origin } }: IncomingMessage): boolean {
  if (origin === undefined) return false;
  if (!URL.canParse(origin)) return true;
  const { protocol, hostname } = new URL(origin);
  return /^https?:$/.test(protocol) && !isLoopback(hostname) && !hostname.endsWith('.localhost');
}

/** Keeps strangers from a sender that has no policy and is not open, from the moment that it holds a secret. */
export class Exposure {
  readonly #options: ServerOptions;
  #hasSecrets = false;
  #hasMetStrangers = false;

  constructor(options: ServerOptions) {
    this.#options = options;
  }

  /** Call this before anything secret is served. Strangers who came for a public table may still have their links. */
  allowSecret(): void {
    if (this.#hasSecrets) return;
    checkUnexposed({ ...this.#options, trustProxy: this.#options.trustProxy || this.#hasMetStrangers });
    this.#hasSecrets = true;
  }

  /** For what cannot be seen at the start: an undeclared proxy, an HTTP server that listens only later, or a site's page. */
  checkClient = (request: IncomingMessage): void => {
    const isStrangePage = !this.#options.origins && isFromAnotherSite(request);
    if (isLocal(request) && !isStrangePage) return;
    if (this.#hasSecrets) {
      const served = isStrangePage
        ? 'pages from its own machine, or from the origins that it is given'
        : 'its own machine';
      throw new OtError('UNAUTHORIZED', `this sender has no policy and is not open, so it serves only ${served}`);
    }
    this.#hasMetStrangers = true;
  };
}
