// The sender's part in a deck. It keeps nothing between decks.
import type { DealerKernels } from '../../kernels/generated/dealer.js';
import type { LookupCall, Message } from '../../lookup/wire.js';
import type { Admit } from '../../rpc/admission.js';
import type { AnyMessage } from '../../rpc/codec.js';
import { type Client, progressReporter } from '../../rpc/host.js';
import { equalVartime, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import { layoutIdOf, MAX_DRAWS, padKeyOf } from '../format/deck.js';
import type { OfferDeck } from '../format/offer.js';
import { dealDeck, type Pool, type Rows, uploadBytesOf } from './deal.js';
import type { DeckLimiter } from './deck-limiter.js';

/** How long a request may wait for `authorize` and its turn. The receiver's ticket waits a little longer. */
const ADMISSION_MS = 15_000;

export interface SenderSettings {
  kernels: DealerKernels;
  pool: Pool | undefined;
  allowance: number;
  admit: Admit;
  limiter: DeckLimiter;
  offerDeck: OfferDeck;
  uploadMs: number;
  lifetimeMs: number;
}

/**
 * Answers one request: authorizes it, offers the helper the deck, and streams the masked rows there. Resolves with the
 * call's last message, which announces the table again if the request names another.
 * @param table The deck is dealt from this version, even if it is replaced meanwhile.
 */
export async function serveRequest(
  settings: SenderSettings,
  name: string,
  table: Rows | undefined,
  call: LookupCall,
  request: Message<'request'>,
  client: Client,
): Promise<AnyMessage> {
  const { kernels, pool, admit, limiter, offerDeck, lifetimeMs, uploadMs } = settings;
  const { id, route, allowance, unconditional } = request;
  const { scope } = call;
  const session = request.kind === 'session';
  if (!table || !equalVartime(request.layout, layoutIdOf(kernels, table.layout))) return client.welcome();
  const { rows, rowBytes } = table.layout;
  checkRequest(request, table, settings.allowance);
  limiter.checkRoom();

  const admission = scope.endAfter(ADMISSION_MS, () => new OtError('BUSY', 'the deck could not be started in time'));
  const asked = { method: 'deck', token: request.token || undefined, table: name, rows: allowance, session } as const;
  await admit(scope, asked, client, ({ identity, markDelivered }) =>
    limiter.run(identity, scope, async () => {
      admission.cancel();
      const sink = await offerDeck({ id, route, rows, rowBytes, allowance, session, lifetimeMs });

      const padSeed = randomBytes(32);
      const padKey = padKeyOf(kernels, id, request.padSeed, padSeed);
      try {
        scope.check();
        call.expectedBytes = uploadBytesOf(table.layout, request);
        if (unconditional)
          scope.endAfter(uploadMs, () => new OtError('TIMEOUT', `the upload took over ${uploadMs} ms`));
        markDelivered();
        call.send({ type: 'dealing', padSeed });

        const report = progressReporter(call, client, rows, 0);
        await dealDeck({ kernels, pool, table, request, padKey, call, sink, report });
      } catch (error) {
        sink.abort(error);
        throw error;
      } finally {
        wipe(padSeed, padKey);
      }
    }),
  );
  return { type: 'dealt' };
}

function checkRequest(request: Message<'request'>, { layout }: Rows, mostAllowed: number): void {
  const { kind, unconditional, allowance, shift } = request;
  const most = kind === 'helix' ? 1 : Math.min(mostAllowed, layout.rows, MAX_DRAWS);
  if (allowance < 1 || allowance > most) throw new OtError('ALLOWANCE', `this deck allows from 1 to ${most} rows`);
  if (shift >= layout.rows) throw new OtError('BAD_MESSAGE', 'the shift is not below the number of rows');
  if (kind === 'session' && unconditional) throw new OtError('UNSUPPORTED', 'unconditional mode has no sessions');
  if (kind === 'helix' && layout.form === 'keyed') throw new OtError('UNSUPPORTED', 'a keyed table has no Helix decks');
}
