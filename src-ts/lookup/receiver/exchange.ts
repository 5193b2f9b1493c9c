// Getting one deck dealt: the ticket to the helper first, then the request to the sender.
//
// The sender knows the order, so nothing that it can observe may depend on a position. Once the request has left, the
// call to the sender therefore runs to its own end, whatever the helper answers and whatever becomes of the hand.

import { type ReceiverKernels, TAG_KEY_LEN } from '../../kernels/generated/receiver.js';
import { bytesOf, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import type { Call } from '../call.js';
import { deckIdOf, entryBytesOf, layoutIdOf, padKeyOf } from '../deck/format.js';
import { Sieve } from '../sieve.js';
import type { Progress } from '../types.js';
import type { Message } from '../wire.js';
import type { Hand } from './hand.js';
import type { Remote } from './remote.js';
import type { SecretOrder } from './secret-order.js';
import { upload } from './upload.js';

export interface Exchange {
  kernels: ReceiverKernels;
  sender: Remote;
  helper: Remote;
  hand: Hand;
  order: SecretOrder;
  terms: Pick<Message<'request'>, 'route' | 'kind' | 'unconditional' | 'allowance' | 'token'>;
  report(progress: Progress): void;
  /** Is given the call to the sender as it opens. */
  onRequest(sender: Call): void;
  /** Is given the table that has replaced the hand's, and returns the error to fail with. */
  onReplaced(table: Message<'table'>): OtError;
}

/** A server that is shutting down, or a helper that the balancer no longer picks, should not get the next deck. */
function retireIfStale(exchange: Exchange, error: unknown): never {
  if (error instanceof OtError && (error.party === 'sender' || error.party === 'helper')) {
    if (error.code === 'CLOSED' || error.code === 'NOT_FOUND') exchange[error.party].retire();
  }
  throw error;
}

async function handInTicket(exchange: Exchange, ticket: Uint8Array, positions: Uint32Array): Promise<Call> {
  const { hand, terms } = exchange;
  const { rows, rowBytes } = hand.layout;
  const session = terms.kind === 'session';
  const helper = (await hand.scope.race(exchange.helper.link())).open();
  hand.scope.defer((reason) => {
    if (session || hand.opened < hand.draws.count) helper.send({ type: 'release' });
    helper.end(reason);
  });
  helper.rows = rows;
  helper.expected = hand.draws.indices.length * entryBytesOf(hand.layout);
  helper.send({ type: 'ticket', ticket, rows, rowBytes, allowance: terms.allowance, session, draws: positions.length });
  await helper.write(bytesOf(positions));
  await helper.next('held');
  return helper;
}

/** Resolves with the sender's share of the pad key, once the sender has all it needs. */
async function instructSender(exchange: Exchange, sender: Call, pads: Sieve | undefined): Promise<Uint8Array> {
  const { hand, order, report, onReplaced } = exchange;
  const answer = await sender.next('dealing', 'table').catch((error) => retireIfStale(exchange, error));
  if (answer.type === 'table') throw onReplaced(answer);
  if (pads) {
    const onChunk = (done: number): void => report({ phase: 'upload', done, total: hand.layout.rows });
    await upload(sender, hand, order.uploaded, pads, onChunk).catch((error) => {
      // The sender would wait for the rest. No answer can exist yet, so hanging up shows no position.
      exchange.sender.retire();
      throw error;
    });
  }
  return answer.padSeed;
}

/** Resolves with the call to the helper, once the helper has the whole deck and the hand is listening to it. */
export async function exchangeDeck(exchange: Exchange): Promise<Call> {
  const { kernels, hand, order, terms, report } = exchange;
  const { scope, layout } = hand;
  const [ticket, padSeed, tagKey] = [randomBytes(32), randomBytes(32), randomBytes(TAG_KEY_LEN)];
  const id = deckIdOf(kernels, ticket);
  const positions = hand.locate();
  const pads = terms.unconditional ? new Sieve(kernels, positions, entryBytesOf(layout)) : undefined;
  scope.defer(() => {
    wipe(ticket, padSeed, tagKey);
    pads?.close();
  });

  const helper = await handInTicket(exchange, ticket, positions).catch((error) => retireIfStale(exchange, error));
  const link = await scope.race(exchange.sender.link());
  scope.check();
  const sender = link.open();
  sender.rows = layout.rows;
  exchange.onRequest(sender);
  const { shift, orderKey } = order;
  sender.send({ type: 'request', ...terms, id, layout: layoutIdOf(kernels, layout), padSeed, tagKey, shift, orderKey });
  const instructed = instructSender(exchange, sender, pads);
  const finish = (reason: unknown): void => sender.end(reason);
  const dealt = instructed.then(() => sender.next('dealt'));
  dealt.then(finish, finish);

  const senderSeed = await scope.race(instructed);
  const padKey = padKeyOf(kernels, id, padSeed, senderSeed);
  scope.defer(() => wipe(padKey, senderSeed));
  const reportDealt = (done: number): void => report({ phase: 'deal', done, total: layout.rows });
  helper.onProgress = reportDealt;
  reportDealt(0);
  // Only the helper can say that the deck has arrived, but either server can say that it never will.
  const arrived = helper.next('dealt');
  await Promise.race([arrived, dealt.then(() => arrived)]);
  reportDealt(layout.rows);
  scope.check();
  hand.listen(helper, { padKey, tagKey, pads });
  return helper;
}
