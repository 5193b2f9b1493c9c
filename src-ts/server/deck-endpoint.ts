// The helper's end of the link from the sender. Its replies depend on the offer and the deck's length alone.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Helper } from '../lookup/deck/helper.js';
import type { DeckSink } from '../lookup/offer.js';
import { encode, errorMessage } from '../lookup/wire.js';
import { toHex } from '../util/bytes.js';
import { OtError, type OtErrorCode } from '../util/errors.js';
import { free, isWatched } from './free.js';
import { OFFER_HEADER, verifyOffer } from './offer-header.js';

const STATUS: Partial<Record<OtErrorCode, number>> = { UNAUTHORIZED: 401, NOT_FOUND: 404, LIMIT: 413, BUSY: 429 };

/** Freeing a smaller chunk costs more than it saves. */
const LARGE_CHUNK_BYTES = 2 ** 15;

/** A deck that was accepted, and is given up if its bytes stop coming. */
interface Accepted {
  sink: DeckSink;
  silence: NodeJS.Timeout;
  request?: IncomingMessage;
}

export interface DeckEndpointOptions {
  secret: string;
  timeoutMs: number;
  /** Hears each deck's outcome, or each refusal. */
  onOutcome(error: unknown, bytes: number): void;
}

export class DeckEndpoint {
  readonly #helper: Helper;
  readonly #options: DeckEndpointOptions;
  /** When each offer seen expires, oldest first. */
  readonly #seen = new Map<string, number>();
  readonly #accepted = new Map<string, Accepted>();

  constructor(helper: Helper, options: DeckEndpointOptions) {
    this.#helper = helper;
    this.#options = options;
  }

  /** Whether the sender has yet to send some request for a deck whose ticket was taken. */
  get expecting(): boolean {
    return this.#helper.waiting || [...this.#accepted.values()].some(({ request }) => !request);
  }

  handle(request: IncomingMessage, response: ServerResponse): void {
    try {
      const now = Date.now();
      const { offer, expiry } = verifyOffer(this.#options.secret, request.headers[OFFER_HEADER], now);
      const id = toHex(offer.id);
      if (request.method === 'PUT') {
        this.#receive(id, request, response);
      } else {
        this.#remember(id, expiry, now);
        const sink = this.#helper.accept(offer);
        const silent = (): void => this.#fail(id, new OtError('TIMEOUT', 'the deck stopped coming', 'sender'));
        this.#accepted.set(id, { sink, silence: setTimeout(silent, this.#options.timeoutMs) });
        response.writeHead(204).end();
      }
    } catch (error) {
      this.#options.onOutcome(error, 0);
      const message = errorMessage(error, 'helper');
      response.writeHead(STATUS[message.code] ?? 400, { connection: 'close' }).end(encode(0, message));
    }
  }

  close(): void {
    for (const id of this.#accepted.keys()) this.#fail(id, new OtError('CLOSED', 'the helper is shutting down'));
  }

  #remember(id: string, expiry: number, now: number): void {
    for (const [old, expired] of this.#seen) {
      if (expired >= now) break;
      this.#seen.delete(old);
    }
    if (this.#seen.has(id)) throw new OtError('UNAUTHORIZED', 'this deck was offered before');
    this.#seen.set(id, expiry);
  }

  #receive(id: string, request: IncomingMessage, response: ServerResponse): void {
    const deck = this.#accepted.get(id);
    if (!deck || deck.request) throw new OtError('UNAUTHORIZED', 'this deck was not offered, or was dealt before');
    deck.request = request;
    const watched = isWatched(request);
    let bytes = 0;
    const guarded = (step: () => void): void => {
      try {
        step();
      } catch (error) {
        this.#fail(id, error);
      }
    };
    request.on('data', (chunk: Buffer) => {
      deck.silence.refresh();
      bytes += chunk.length;
      guarded(() => {
        deck.sink.write(chunk);
        if (chunk.length >= LARGE_CHUNK_BYTES && !watched && request.listenerCount('data') === 1) free(chunk);
      });
    });
    request.on('end', () =>
      guarded(() => {
        // This only schedules the receiver's answer, so the reply below leaves before any work on its draws.
        deck.sink.end();
        clearTimeout(deck.silence);
        this.#accepted.delete(id);
        response.writeHead(204).end();
        this.#options.onOutcome(undefined, bytes);
      }),
    );
    request.on('close', () => this.#fail(id, new OtError('CLOSED', 'the deck was cut short', 'sender')));
  }

  #fail(id: string, error: unknown): void {
    const deck = this.#accepted.get(id);
    if (!deck) return;
    this.#accepted.delete(id);
    clearTimeout(deck.silence);
    deck.sink.abort(error);
    deck.request?.destroy();
    this.#options.onOutcome(error, 0);
  }
}
