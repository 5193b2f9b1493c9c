// The receiver's part in dealing a deck.
//
// The sender knows the order, so nothing that it can observe may depend on a position. Once the request has left, the
// call to the sender therefore runs to its own end, whatever the helper answers and whatever the application does.
import { TAG_KEY_LEN } from '../../kernels/generated/receiver.js';
import { type Connection, TableReplaced, takeTurn } from '../../lookup/method.js';
import type { CallOptions } from '../../lookup/types.js';
import type { LookupCall, Message } from '../../lookup/wire.js';
import type { Link } from '../../rpc/link.js';
import { Refusal } from '../../rpc/messages.js';
import { bytesOf, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import { Scope } from '../../util/scope.js';
import { chunkRowsOf, deckIdOf, entryBytesOf, layoutIdOf, padKeyOf } from '../format/deck.js';
import type { TableLayout } from '../format/layout.js';
import { type Batch, type DealtDeck, DeckReader } from './deck-reader.js';
import type { Pads } from './pads.js';
import { helixOrder, priorityOrder, type SecretOrder } from './secret-order.js';

/** What one deck is to be. */
export interface Plan {
  layout: TableLayout;
  kind: Message<'request'>['kind'];
  allowance: number;
  /** The most rows that will be drawn. */
  capacity: number;
  /** The rows to draw with the ticket, which fillers bring up to the capacity. A session has none. */
  indices: Uint32Array;
}

/** A ticket that the helper holds, with the secrets behind it. */
interface Ticket {
  ticket: Uint8Array;
  order: SecretOrder;
  reader: DeckReader;
  batch: Batch;
  pads: Pads | undefined;
  helper: LookupCall;
}

/** Has one deck dealt, and resolves once the helper has all of it. The deck lasts until the scope ends. */
export async function requestDeck(
  connection: Connection,
  scope: Scope,
  plan: Plan,
  onProgress: CallOptions['onProgress'],
): Promise<{ reader: DeckReader; batch: Batch; deck: DealtDeck }> {
  const { kernels, route, unconditional } = connection;
  const { layout, kind, allowance } = plan;
  const report = (phase: string, done: number): void => {
    try {
      if (!scope.ended) onProgress?.({ phase, done, total: layout.rows });
    } catch (error) {
      scope.end(error);
    }
  };

  await scope.race(connection.helper.link());
  const endTurn = await takeTurn(connection, scope);
  const detachTurn = scope.defer(endTurn);
  const token = await connection.token(scope);

  // 1. The helper gets the positions before the sender hears of the deck. Only this step is ever repeated unseen.
  const secrets = new Scope();
  const detachSecrets = scope.defer(secrets.end);
  const held = await connection.helper.withRetry(secrets, (attempt, link) =>
    handInTicket(connection, attempt, plan, link),
  );
  const { ticket, order, reader, batch, pads, helper } = held;
  reader.scope.defer(scope.end);

  // 2. The sender gets the order and the receiver's share of the keys.
  const link = await scope.race(connection.sender.link());
  helper.scope.check();
  const [id, padSeed, tagKey] = [deckIdOf(kernels, ticket), randomBytes(32), randomBytes(TAG_KEY_LEN)];
  scope.defer(() => wipe(padSeed, tagKey));
  const sender = link.open();
  sender.expectedRows = layout.rows;
  const { shift, orderKey } = order;
  const terms = { route, layout: layoutIdOf(kernels, layout), kind, unconditional, allowance, token };
  sender.send({ type: 'request', id, ...terms, padSeed, tagKey, shift, orderKey });
  // Only the sender's own word ends the turn, so the next request's timing owes nothing to the helper's answer.
  detachTurn();
  sender.scope.defer(endTurn);

  // 3. The sender answers with its share, takes the pads of unconditional mode, and deals to the helper.
  const dealing = untilDealing(connection, link, sender, held, report).finally(() => wipe(ticket));
  const dealt = dealing.then(() => sender.next('dealt')).finally(sender.scope.end);

  // 4. Only the helper can say that the deck has arrived, but either server can say that it never will.
  const arrived = helper.next('dealt').catch((error) => {
    // The caller hears at once, but an upload goes on, or the sender would see what the helper has said.
    detachSecrets();
    dealing.then(secrets.end, secrets.end);
    scope.end(error);
  });
  const [senderSeed] = await scope.race(Promise.all([dealing, Promise.race([arrived, dealt.then(() => arrived)])]));

  // 5. The two shares make the key that unmasks the helper's answers.
  const padKey = padKeyOf(kernels, id, padSeed, senderSeed);
  scope.defer(() => wipe(padKey, senderSeed));
  report('deal', layout.rows);
  scope.check();
  return { reader, batch, deck: { helper, padKey, tagKey, pads: pads?.kept } };
}

/** Picks an order and a ticket, and has the helper hold the positions. */
async function handInTicket(
  { kernels, unconditional }: Connection,
  scope: Scope,
  { layout, kind, allowance, capacity, indices }: Plan,
  link: () => Promise<Link<Message>>,
): Promise<Ticket> {
  const { rows, rowBytes } = layout;
  const session = kind === 'session';
  const order = kind === 'helix' ? helixOrder(kernels, rows) : await priorityOrder(kernels, scope, rows, unconditional);
  scope.check();
  const reader = new DeckReader(kernels, scope, layout, order, capacity);
  const batch = reader.draw(indices, session ? 0 : capacity);
  const sizes = { chunkRows: chunkRowsOf(layout), entryBytes: entryBytesOf(layout) };
  const pads = unconditional
    ? await (await import('./pads.js')).padsFor(kernels.backend, reader, sizes, batch.positions)
    : undefined;
  const ticket = randomBytes(32);

  const helper = (await link()).open();
  scope.defer((reason) => {
    if (session || reader.opened < batch.end) helper.send({ type: 'release' });
    helper.scope.end(reason);
  });
  helper.expectedRows = rows;
  helper.expectedBytes = capacity * sizes.entryBytes;
  helper.send({ type: 'ticket', ticket, rows, rowBytes, allowance, session, draws: batch.end });
  await helper.write(bytesOf(batch.positions));
  await helper.next('held');
  return { ticket, order, reader, batch, pads, helper };
}

/** Follows the sender until it has all that it needs to deal, and resolves with its share of the pad key. */
async function untilDealing(
  connection: Connection,
  link: Link<Message>,
  sender: LookupCall,
  { ticket, order, pads, helper }: Ticket,
  report: (phase: string, done: number) => void,
): Promise<Uint8Array> {
  const answer = await sender.next('dealing', 'table', 'replica').catch((error) => {
    if (error instanceof Refusal) withdraw(helper, ticket);
    retireIfStale(connection, error);
    throw error;
  });
  if (answer.type !== 'dealing') {
    withdraw(helper, ticket);
    await connection.adopt(link, answer);
    throw new TableReplaced();
  }
  await pads
    ?.upload(sender, order.uploaded, (rows) => report('upload', rows))
    .catch((error) => {
      // The sender would wait for the rest. No answer can exist yet, so hanging up shows no position.
      link.retire();
      throw error;
    });
  helper.onProgress = (rows) => report('deal', rows);
  report('deal', 0);
  return answer.padSeed;
}

/** Frees the ticket of a request that the sender has itself refused. Any other ticket waits out its time. */
function withdraw({ link }: LookupCall, ticket: Uint8Array): void {
  if (!link.scope.ended) link.send(0, { type: 'withdraw', ticket });
}

/** A server that is shutting down, or a helper that the balancer no longer picks, should not get the next deck. */
function retireIfStale(connection: Connection, error: unknown): void {
  if (!(error instanceof OtError) || (error.code !== 'CLOSED' && error.code !== 'NOT_FOUND')) return;
  if (error.party === 'sender' || error.party === 'helper') connection[error.party].retire();
}
