import type { DealerKernels } from '../../kernels/generated/dealer.js';
import { inBackground } from '../../kernels/node/background.js';
import { DECKS_PER_LINK, LOOKUP_MESSAGES, type Message } from '../../lookup/wire.js';
import type { Protocol } from '../../rpc/host.js';
import type { SENDER_LIMITS } from '../../server/defaults.js';
import type { Service } from '../../server/service.js';
import { wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Table } from '../build/table.js';
import { deckBytesOf } from '../format/deck.js';
import { DeckLimiter } from './deck-limiter.js';
import { serveRequest } from './sender.js';
import { DeckUploader } from './upload.js';

/** Answers deck requests, with a log line and metrics for each. */
export function deckSender(
  kernels: DealerKernels,
  tables: { nameAt(url: URL): string; table(name: string): Table | undefined },
  { maxDecks, maxDecksPerIdentity, threads, ...limits }: typeof SENDER_LIMITS & { threads: number },
): Service {
  return {
    name: 'deck',
    async start(context) {
      if (context.role !== 'sender' || !context.helper) throw new TypeError('decks need a sender with a helper');
      const { admit, helper, secret, timeoutMs, logger, metrics } = context;
      const uploader = new DeckUploader(helper, secret, timeoutMs);
      const limiter = new DeckLimiter(maxDecks, maxDecksPerIdentity);
      const background = threads > 1 ? inBackground(kernels) : undefined;
      const pool = background && { kernels: background, threads };
      const settings = { ...limits, kernels, pool, admit, limiter, offerDeck: uploader.offer };

      metrics.gauge('live_decks', 'Decks being dealt.', () => limiter.dealing);
      const decks = metrics.counter('decks_total', 'Decks requested, by outcome.', 'table', 'kind', 'outcome');
      const deckBytes = metrics.counter('deck_bytes_total', 'Bytes of whole decks.', 'table');
      const deckSeconds = metrics.seconds('deck_seconds', 'Time from a request to its whole deck.', 'table');

      const protocol: Protocol<Message> = {
        messages: LOOKUP_MESSAGES,
        maxCalls: DECKS_PER_LINK,
        serves: (url) => tables.table(tables.nameAt(url)) !== undefined,
        tableAt: (url) => tables.nameAt(url),
        welcome({ url }) {
          const name = tables.nameAt(url);
          return { type: 'table', ...tables.table(name)?.layout, allowance: limits.allowance, name };
        },
        calls: {
          async request(call, request, client) {
            const name = tables.nameAt(client.url);
            const table = tables.table(name);
            const { kind, unconditional, allowance } = request;
            const start = performance.now();
            const record = (outcome: string, bytes = 0, reason?: string): void => {
              const seconds = (performance.now() - start) / 1000;
              decks.inc({ table: name, kind, outcome });
              deckBytes.inc({ table: name }, bytes);
              if (outcome === 'dealt') deckSeconds.observe({ table: name }, seconds);
              logger.info({ table: name, kind, unconditional, allowance, outcome, reason, bytes, seconds }, 'deck');
            };
            try {
              const last = await serveRequest(settings, name, table, call, request, client);
              if (table && last.type === 'dealt') record('dealt', deckBytesOf(table.layout));
              else record('TABLE_CHANGED');
              return last;
            } catch (error) {
              if (error instanceof OtError) record(error.code, 0, error.message);
              throw error;
            } finally {
              wipe(request.padSeed, request.tagKey, request.orderKey);
            }
          },
        },
      };
      return { protocol: protocol as Protocol, close: () => uploader.close() };
    },
  };
}
