// The sender's end of the link to the helper: a POST offers a deck, and once that is accepted a PUT streams it.
// One request with "Expect: 100-continue" would not do, because proxies answer that themselves.
import http, { type ClientRequest, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { deckBytesOf } from '../lookup/deck/format.js';
import type { DeckSink, Offer } from '../lookup/offer.js';
import { decode, errorOf } from '../lookup/wire.js';
import { toHex } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { endpointOf, type HelperAddress } from './helper-address.js';
import { OFFER_HEADER, signOffer } from './offer-header.js';

const MAX_REFUSAL_BYTES = 4096;
/** Less than any server keeps an idle connection, so that none is reused just as it closes. */
const KEEP_ALIVE_MS = 4000;

/** The body of a refusal is an `error` message, unless a proxy made it. */
async function refusalOf(response: IncomingMessage): Promise<OtError> {
  try {
    let body = Buffer.alloc(0);
    for await (const chunk of response) {
      body = Buffer.concat([body, chunk]);
      if (body.length > MAX_REFUSAL_BYTES) break;
    }
    const { message } = decode(body, 'helper');
    if (message.type === 'error') return errorOf(message, 'helper');
  } catch {
    // The status is all there is to report.
  }
  return new OtError('UNREACHABLE', `the helper's address answered with HTTP status ${response.statusCode}`, 'helper');
}

/** One request. Each step of it settles within the timeout. */
class Exchange implements DeckSink {
  readonly #request: ClientRequest;
  readonly #timeoutMs: number;
  readonly #accepted: Promise<void>;
  #failure: unknown;
  #rejectStep: ((reason: unknown) => void) | undefined;

  constructor(request: ClientRequest, timeoutMs: number, lost: (cause: NodeJS.ErrnoException) => OtError) {
    this.#request = request;
    this.#timeoutMs = timeoutMs;
    request.on('error', (cause) => this.abort(lost(cause)));
    this.#accepted = new Promise((resolve) => {
      request.on('response', async (response) => {
        if (response.statusCode !== 204) this.abort(await refusalOf(response));
        else response.resume().on('end', resolve);
      });
    });
  }

  /** Waits a turn of the event loop too, or a socket that never fills would let one deck starve everything else. */
  write(bytes: Uint8Array): Promise<void> {
    return this.#step((done) => this.#request.write(bytes, (error) => error || setImmediate(done)));
  }

  end(): Promise<void> {
    return this.#step((done) => {
      this.#request.end();
      this.#accepted.then(done);
    });
  }

  abort(reason: unknown): void {
    this.#failure ??= reason;
    this.#rejectStep?.(this.#failure);
    this.#request.destroy();
  }

  #step(start: (done: () => void) => void): Promise<void> {
    if (this.#failure) return Promise.reject(this.#failure);
    const timeOut = (): void =>
      this.abort(new OtError('TIMEOUT', `the helper was silent for ${this.#timeoutMs} ms`, 'helper'));
    const timer = setTimeout(timeOut, this.#timeoutMs);
    return new Promise<void>((resolve, reject) => {
      this.#rejectStep = reject;
      start(resolve);
    }).finally(() => clearTimeout(timer));
  }
}

export class DeckClient {
  readonly #url: URL;
  readonly #secret: string;
  readonly #timeoutMs: number;
  readonly #transport: typeof http | typeof https;
  readonly #agent: http.Agent;

  constructor(helper: HelperAddress, secret: string, timeoutMs: number) {
    this.#url = new URL(endpointOf(helper, 'deck').href.replace(/^ws/, 'http'));
    this.#secret = secret;
    this.#timeoutMs = timeoutMs;
    this.#transport = helper.url.protocol === 'wss:' ? https : http;
    this.#agent = new this.#transport.Agent({ keepAlive: true, timeout: KEEP_ALIVE_MS, ca: helper.ca });
  }

  offer = async (offer: Offer): Promise<DeckSink> => {
    const url = new URL(this.#url);
    url.searchParams.set('route', toHex(offer.route));
    const signed = signOffer(this.#secret, offer, Date.now());
    const send = (method: string, length: number, code: 'UNREACHABLE' | 'CLOSED', what: string): Exchange => {
      const headers = { [OFFER_HEADER]: signed, 'content-type': 'application/octet-stream', 'content-length': length };
      const request = this.#transport.request(url, { method, headers, agent: this.#agent });
      request.flushHeaders(); // So that the helper sees a deck given up before its first byte.
      return new Exchange(
        request,
        this.#timeoutMs,
        (cause) => new OtError(code, `${what} (${cause.code})`, 'helper', { cause }),
      );
    };
    await send('POST', 0, 'UNREACHABLE', 'cannot reach the helper').end();
    return send('PUT', deckBytesOf(offer), 'CLOSED', 'the link to the helper was lost');
  };

  close(): void {
    this.#agent.destroy();
  }
}
