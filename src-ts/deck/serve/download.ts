// The helper's end of the link from the sender. Its replies depend on the offer and the deck's length alone.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { refuse } from '../../server/http.js';
import { checkFresh, type Secret, SKEW_MS } from '../../server/secret.js';
import { toHex } from '../../util/bytes.js';
import type { Deadline } from '../../util/deadline.js';
import { OtError } from '../../util/errors.js';
import { Scope } from '../../util/scope.js';
import type { DeckSink, Offer } from '../format/offer.js';
import type { DeckHelper } from './helper.js';
import { OFFER_HEADER, verifyOffer } from './offer-header.js';

/** A deck whose bytes are held up behind those of other decks is waited for through this many timeouts. */
const MAX_TIMEOUTS_BEHIND_OTHERS = 8;

/** A deck that was accepted, and is given up if its bytes stop coming. */
interface Download {
  sink: DeckSink;
  scope: Scope;
  silence: Deadline;
  started: boolean;
  received: number;
  movedAt: number;
}

export interface DownloaderOptions {
  secret: Secret;
  timeoutMs: number;
  free(chunk: Uint8Array): void;
  /** Hears each deck's outcome, or each refusal. */
  onOutcome(error: unknown, bytes: number): void;
}

/** Whether something else, such as a monitoring agent, may keep the chunks of a request that is being read here. */
const isWatched = (request: IncomingMessage): boolean =>
  request.listenerCount('data') + request.listenerCount('readable') > 1 || Object.hasOwn(request, 'emit');

export class DeckDownloader {
  readonly #helper: DeckHelper;
  readonly #options: DownloaderOptions;
  /** When each offer seen expires, oldest first. */
  readonly #seen = new Map<string, number>();
  readonly #downloads = new Map<string, Download>();
  /** When the bytes of any deck last arrived. */
  #movedAt = -Infinity;

  constructor(helper: DeckHelper, options: DownloaderOptions) {
    this.#helper = helper;
    this.#options = options;
  }

  /** Whether the sender may yet send a request for a deck whose ticket was taken. */
  get expecting(): boolean {
    return this.#helper.isWaiting() || this.#downloads.size > 0;
  }

  /** Takes a POST that offers a deck, or the PUT that carries it. */
  takeDeck(request: IncomingMessage, response: ServerResponse): void {
    try {
      const { offer, time } = verifyOffer(this.#options.secret, request.headers[OFFER_HEADER]);
      checkFresh(time);
      if (request.method === 'PUT') this.#receive(toHex(offer.id), request, response);
      else {
        this.#accept(offer, time + SKEW_MS);
        response.writeHead(204).end();
      }
    } catch (error) {
      this.#options.onOutcome(error, 0);
      refuse(response, error, 'helper');
    }
  }

  /** Tells the sender whether a deck is still awaited, and learns how many of its bytes the sender has `written`. */
  takeStatus(request: IncomingMessage, response: ServerResponse, written: number): void {
    try {
      const { secret, timeoutMs } = this.#options;
      const id = toHex(verifyOffer(secret, request.headers[OFFER_HEADER]).offer.id);
      const [download, now] = [this.#downloads.get(id), performance.now()];
      if (download) {
        // With nothing on its way, the sender is busy with the order or waits for the receiver's upload.
        if (download.started && download.received >= written) download.movedAt = now;
        const othersMove = now - this.#movedAt < timeoutMs;
        const behindOthers = othersMove && now - download.movedAt < MAX_TIMEOUTS_BEHIND_OTHERS * timeoutMs;
        if (download.movedAt === now || behindOthers) download.silence.restart();
      }
      response.writeHead(download || this.#helper.isWaiting(id) ? 204 : 410).end();
    } catch (error) {
      refuse(response, error, 'helper');
    }
  }

  close(): void {
    for (const { scope } of this.#downloads.values()) scope.end(new OtError('CLOSED', 'the helper is shutting down'));
  }

  #accept(offer: Offer, expiry: number): void {
    const id = toHex(offer.id);
    for (const [old, expired] of this.#seen) {
      if (expired >= Date.now()) break;
      this.#seen.delete(old);
    }
    if (this.#seen.has(id)) throw new OtError('UNAUTHORIZED', 'this deck was offered before');
    this.#seen.set(id, expiry);

    const [sink, scope] = [this.#helper.acceptOffer(offer), new Scope()];
    const stopped = (): OtError => new OtError('TIMEOUT', 'the deck stopped coming', 'sender');
    const silence = scope.endAfter(this.#options.timeoutMs, stopped);
    const download = { sink, scope, silence, started: false, received: 0, movedAt: performance.now() };
    this.#downloads.set(id, download);
    scope.defer((error) => {
      this.#downloads.delete(id);
      sink.abort(error);
      this.#options.onOutcome(error, error ? 0 : download.received);
    });
  }

  #receive(id: string, request: IncomingMessage, response: ServerResponse): void {
    const download = this.#downloads.get(id);
    if (!download || download.started) {
      throw new OtError('UNAUTHORIZED', 'this deck was not offered, or was dealt before');
    }
    const { sink, scope, silence } = download;
    download.started = true;
    // The HTTP server's own timeout would cut off a deck that waits for a slow upload, or behind other decks.
    request.setTimeout(0);
    scope.defer((error) => error && request.destroy());
    request.on('data', (chunk: Buffer) => {
      try {
        sink.write(chunk);
        silence.restart();
        download.received += chunk.length;
        download.movedAt = this.#movedAt = performance.now();
        // Node allocates every chunk anew. Left to the collector, they would double the time of a large deck.
        if (!isWatched(request)) this.#options.free(chunk);
      } catch (error) {
        scope.end(error);
      }
    });
    request.on('end', () => {
      try {
        // This only schedules the receiver's answer, so the reply below leaves before any work on its draws.
        sink.end();
        response.writeHead(204).end();
        scope.end();
      } catch (error) {
        scope.end(error);
      }
    });
    request.on('close', () => scope.end(new OtError('CLOSED', 'the deck was cut short', 'sender')));
  }
}
