// The sender's end of its link to the helper: a POST offers a deck, and once that is accepted a PUT streams it.
// One request with "Expect: 100-continue" would not do, because proxies answer that themselves.
import http, { type ClientRequest, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { silenceOf } from '../../rpc/link.js';
import { refusalOf } from '../../server/http.js';
import type { Secret } from '../../server/secret.js';
import { endpointOf, type ServerAddress } from '../../server/server-address.js';
import { toHex } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { Scope } from '../../util/scope.js';
import { deckBytesOf } from '../format/deck.js';
import type { DeckSink, Offer } from '../format/offer.js';
import { OFFER_HEADER, signOffer } from './offer-header.js';

const KEEP_ALIVE_MS = 4000;
/**
 * The helper may close a kept-alive connection just as it is reused. A deck up to this size is kept until it has
 * arrived, so the same bytes can go again. A larger one gets a new connection, which costs little beside it.
 */
const MAX_KEPT_BYTES = 2 ** 20;
/** The helper's timeout is not known here, so the sender asks after a deck at least this often. */
const MAX_STATUS_MS = 1000;

export class DeckUploader {
  readonly #helper: ServerAddress;
  readonly #url: URL;
  readonly #secret: Secret;
  readonly #timeoutMs: number;
  readonly #transport: typeof http | typeof https;
  readonly #keptAlive: http.Agent;
  readonly #fresh: http.Agent;
  readonly #life = new Scope();

  constructor(helper: ServerAddress, secret: Secret, timeoutMs: number) {
    this.#helper = helper;
    this.#url = new URL(endpointOf(helper, 'deck').href.replace(/^ws/, 'http'));
    this.#secret = secret;
    this.#timeoutMs = timeoutMs;
    this.#transport = helper.url.protocol === 'wss:' ? https : http;
    this.#keptAlive = new this.#transport.Agent({ keepAlive: true, timeout: KEEP_ALIVE_MS });
    this.#fresh = new this.#transport.Agent();
  }

  offer = async (offer: Offer): Promise<DeckSink> => {
    const url = new URL(this.#url);
    url.searchParams.set('route', toHex(offer.route));
    const signed = { [OFFER_HEADER]: signOffer(this.#secret, offer, Date.now()) };
    const scope = new Scope(this.#life);
    scope.check();
    const silence = scope.endAfter(this.#timeoutMs, () => silenceOf('helper', this.#timeoutMs));
    let [waiting, written] = [true, 0];

    // Bytes can sit in buffers for long on a shared link, so only the helper knows whether the deck is still coming.
    let asking = false;
    const askAfterDeck = (): void => {
      if (asking) return;
      asking = true;
      const status = new URL(url);
      status.pathname += '/status';
      status.searchParams.set('written', `${written}`);
      const options = { headers: signed, agent: this.#keptAlive, ca: this.#helper.ca };
      const request = this.#transport.get(status, options, (response) => {
        if (response.resume().statusCode === 204 && waiting) silence.restart();
      });
      const stop = scope.defer(() => request.destroy());
      request.on('error', () => {});
      request.on('close', () => {
        stop();
        asking = false;
      });
    };
    const timer = setInterval(askAfterDeck, Math.min(this.#timeoutMs / 3, MAX_STATUS_MS));
    scope.defer(() => clearInterval(timer));

    const waitFor = async (step: Promise<unknown>): Promise<void> => {
      scope.check();
      waiting = true;
      silence.restart();
      await scope.race(step);
      waiting = false;
      silence.pause();
    };

    await waitFor(this.#send(scope, url, 'POST', signed, 0).end());
    const put = this.#send(scope, url, 'PUT', signed, deckBytesOf(offer));
    return {
      write(bytes) {
        written += bytes.length;
        return waitFor(put.write(bytes));
      },
      end: () => waitFor(put.end()).then(scope.end),
      abort: scope.end,
    };
  };

  close(): void {
    this.#life.end(new OtError('CLOSED', 'the sender is shutting down'));
    this.#keptAlive.destroy();
  }

  /** Starts one request. A failure ends the scope, and the end of the scope stops the request. */
  #send(
    scope: Scope,
    url: URL,
    method: 'POST' | 'PUT',
    signed: Record<string, string>,
    length: number,
  ): { write(bytes: Uint8Array): Promise<unknown>; end(): Promise<unknown> } {
    const headers = { ...signed, 'content-type': 'application/octet-stream', 'content-length': length };
    const kept: Uint8Array[] | undefined = length <= MAX_KEPT_BYTES ? [] : undefined;
    let [request, ended] = [undefined as unknown as ClientRequest, false];

    const accepted = new Promise((resolve) => {
      const start = (agent: http.Agent, firstFailure?: OtError): void => {
        const attempt = this.#transport.request(url, { method, headers, agent, ca: this.#helper.ca });
        const stop = scope.defer(() => attempt.destroy());
        request = attempt;
        attempt.flushHeaders(); // So that the helper sees a deck that is given up before its first byte.
        attempt.on('response', async (response: IncomingMessage) => {
          if (response.statusCode !== 204)
            return scope.end(firstFailure ?? (await refusalOf(response.statusCode, response, 'helper')));
          response.resume().on('end', () => resolve(stop()));
        });
        attempt.on('error', (cause: NodeJS.ErrnoException) => {
          const failure =
            method === 'POST'
              ? new OtError('UNREACHABLE', `cannot reach the helper (${cause.code})`, 'helper', { cause })
              : new OtError('CLOSED', `the link to the helper was lost (${cause.code})`, 'helper', { cause });
          if (!attempt.reusedSocket || scope.ended) return scope.end(failure);
          // The helper refuses this second request if it took any of the first.
          start(this.#fresh, failure);
          for (const chunk of kept ?? []) request.write(chunk);
          if (ended) request.end();
        });
      };
      start(kept ? this.#keptAlive : this.#fresh);
    });

    return {
      // A write also waits a turn of the event loop, or a socket that never fills would let one deck starve the rest.
      write: (bytes) =>
        new Promise((resolve) => {
          if (!kept) return void request.write(bytes, (error) => error || setImmediate(resolve));
          kept.push(bytes.slice());
          request.write(kept.at(-1));
          setImmediate(resolve);
        }),
      end() {
        ended = true;
        request.end();
        return accepted;
      },
    };
  }
}
