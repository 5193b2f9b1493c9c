// The sender's end of one client's link. Its tuples live in memory only, and end with the link.
import { DM_ROWS } from '../../kernels/generated/darkmatter.js';
import { MAX_TEXT_BYTES } from '../../rpc/codec.js';
import { concat, toHex, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { randomBytes } from '../../util/random.js';
import { Scope } from '../../util/scope.js';
import type { Matrix } from '../matrix.js';
import { packedBytes } from '../params.js';
import type { Suite } from '../suite.js';
import type { MakeTuples } from './transfer.js';
import { type SenderTuples, senderTuples, TupleSupply } from './tuples.js';
import * as wire from './wire.js';

/** `count` is how many queries the tuples pay for. Only `true` allows them. */
export type AuthorizeTuples = (request: { token: string | undefined; count: number }) => boolean | Promise<boolean>;

/** A key, and what is derived from it. */
export interface KeyState {
  suite: Suite;
  matrix: Matrix;
  key: Uint8Array;
  id: Uint8Array;
}

export interface SessionSettings {
  callHelper: ((scope: Scope, route: string) => Promise<wire.OprfCall>) | undefined;
  helperMode: wire.Message<'welcome'>['helperMode'];
  helperless: boolean;
  /** Runs `make` if the request is allowed before the scope ends. `make` calls its argument just before it grants the tuples. */
  admit(
    scope: Scope,
    request: Parameters<AuthorizeTuples>[0],
    make: (granting: () => void) => Promise<void>,
  ): Promise<void>;
  timeoutMs: number;
  idleMs: number;
}

/** Greets the client, and then makes tuples and answers queries until the call ends. */
export async function serveSession(call: wire.OprfCall, state: KeyState, settings: SessionSettings): Promise<never> {
  const { suite, matrix, key, id } = state;
  const { callHelper, helperMode, helperless, timeoutMs, idleMs } = settings;
  const tuples = new TupleSupply<SenderTuples>();
  let makeTuples: MakeTuples<SenderTuples> | undefined;
  // If the tuples were dealt from the key itself, the client's `a` is 0, and is not sent.
  let knownKey = false;

  async function refill(request: wire.Message<'request'>): Promise<void> {
    const count = wire.checkCount(call, request, wire.MAX_TUPLES[request.source]);
    wire.check(call, request, request.token.length <= MAX_TEXT_BYTES, 'has too long a token');
    const helped = request.source === 'helper';
    if (!(helped ? callHelper : helperless)) {
      throw new OtError('UNSUPPORTED', `this sender makes no tuples ${callHelper ? 'without' : 'with'} a helper`);
    }
    knownKey = helped && helperMode === 'known-key';
    const token = new TextDecoder().decode(request.token) || undefined;
    const asking = new Scope(call.scope);
    asking.endAfter(timeoutMs, () => new OtError('TIMEOUT', `authorize took over ${timeoutMs} ms`));
    await settings.admit(asking, { token, count }, async (granting) => {
      asking.end();
      const bytes = helped && callHelper ? await order(callHelper, count) : new Uint8Array();
      call.scope.check();
      granting();
      await call.flush({ type: 'granted', bytes });
      if (helped) return;
      makeTuples ??= await (await import('./transfer.js')).senderMaker(call, suite, state);
      tuples.refill(await makeTuples(count), count);
    });
  }

  /** The helper gets a fresh mask R for each order, and the client k XOR R, so the helper keeps nothing of a key. */
  async function order(dial: NonNullable<typeof callHelper>, count: number): Promise<Uint8Array> {
    call.scope.check(); // The key is wiped once the call has ended.
    const route = randomBytes(wire.ROUTE_BYTES);
    const mask = knownKey ? new Uint8Array(key) : randomBytes(key.length);
    const scope = new Scope(call.scope);
    try {
      const helper = await dial(scope, toHex(route));
      helper.send({ type: 'order', version: wire.VERSION, params: suite.params, knownKey, count, mask });
      const dealt = await helper.next('dealt');
      const [shares] = wire.partsOf(helper, dealt, count * packedBytes(suite.bits));
      wire.check(helper, dealt, suite.isWellPacked(shares), 'holds malformed trits');
      tuples.refill(senderTuples(suite, dealt.seed, count, shares), count);
      wipe(dealt.seed, shares);
      return concat([dealt.ticket, route, ...(knownKey ? [] : [suite.xor(mask, key)])]);
    } finally {
      wipe(mask);
      scope.end();
    }
  }

  /** Nothing is awaited between checking a tuple's number and spending it, so no tuple is answered twice. */
  function answer(query: wire.Message<'query'>): Promise<void> {
    const count = wire.checkCount(call, query, wire.MAX_TUPLES.helper);
    wire.check(call, query, query.first >= tuples.next, 'names a tuple that is spent');
    const inTurn = query.first === tuples.next && count <= tuples.left;
    wire.check(call, query, inTurn, 'names a tuple that is out of turn or was not dealt');
    const size = count * suite.bytes;
    const [maskedInputs, a] = wire.partsOf(call, query, size, knownKey ? 0 : size);

    const { d, g } = tuples.spend(count);
    const opened = suite.addProduct(knownKey ? d : suite.xor(d, a), key, maskedInputs);
    const share = matrix.timesTrits(suite.convert(g, opened, true));
    const bytes = concat([opened, suite.pack(share, DM_ROWS)]);
    wipe(d, g, share);
    return call.flush({ type: 'answer', bytes });
  }

  try {
    await call.next('hello');
    call.send({ type: 'welcome', params: suite.params, helperMode, helperless, id });
    await refill(await call.next('request'));
    const idle = call.scope.endAfter(idleMs, () => new OtError('CLOSED', 'the session was idle'));
    for (;;) {
      const message = await call.nextWhenever('query', 'request');
      idle.pause();
      call.scope.check();
      await (message.type === 'query' ? answer(message) : refill(message));
      idle.restart();
    }
  } finally {
    tuples.drop();
  }
}
