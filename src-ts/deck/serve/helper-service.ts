import type { DealerKernels } from '../../kernels/generated/dealer.js';
import { freeingWith } from '../../kernels/node/background.js';
import { LOOKUP_MESSAGES, type Message } from '../../lookup/wire.js';
import type { Protocol } from '../../rpc/host.js';
import type { Service } from '../../server/service.js';
import { OtError } from '../../util/errors.js';
import { DeckDownloader } from './download.js';
import { DeckHelper, type HelperLimits } from './helper.js';

/** Sessions stay open, so a link may have many more calls here than at the sender. */
const CALLS_PER_LINK = 64;

/** Takes tickets from receivers and decks from the sender, with a log line and metrics for each deck. */
export function deckHelper(kernels: DealerKernels, limits: HelperLimits): Service {
  return {
    name: 'deck',
    async start(context) {
      if (context.role !== 'helper') throw new TypeError('this is a service of startHelper');
      const { memory, secret, timeoutMs, logger, metrics } = context;
      const helper = new DeckHelper(kernels, memory, limits);

      metrics.gauge('reserved_bytes', 'Memory reserved for tickets, decks and sessions.', () => memory.used);
      const decks = metrics.counter('decks_total', 'Decks offered, by outcome.', 'outcome');
      const deckBytes = metrics.counter('deck_bytes_total', 'Bytes of whole decks.');
      function onOutcome(error: unknown, bytes: number): void {
        if (error && !(error instanceof OtError)) logger.error({ err: error }, 'internal error');
        const { code: outcome = error ? 'INTERNAL' : 'dealt', message: reason } = error instanceof OtError ? error : {};
        decks.inc({ outcome });
        deckBytes.inc(bytes);
        logger.info({ outcome, reason, bytes }, 'deck');
      }
      const downloader = new DeckDownloader(helper, { secret, timeoutMs, free: freeingWith(kernels), onOutcome });

      const protocol: Protocol<Message> = {
        messages: LOOKUP_MESSAGES,
        maxCalls: CALLS_PER_LINK,
        serves: ({ pathname }) => !pathname.startsWith('/-/'),
        welcome: () => ({ type: 'ready' }),
        calls: { ticket: (call, terms, client) => helper.serveTicket(call, terms, client) },
        notices: { withdraw: (message) => helper.withdraw(message) },
      };
      return {
        protocol: protocol as Protocol,
        answer(path, request, response, { searchParams }) {
          if (path === '') downloader.takeDeck(request, response);
          else if (path === '/status') downloader.takeStatus(request, response, Number(searchParams.get('written')));
          else return false;
          return true;
        },
        expectsRequests: () => downloader.expecting,
        close() {
          downloader.close();
          helper.close();
        },
      };
    },
  };
}
