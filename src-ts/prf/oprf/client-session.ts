import type { DarkmatterKernels } from '../../kernels/generated/darkmatter.js';
import { DM_ROWS } from '../../kernels/generated/darkmatter.js';
import { type TokenSource, tokenOf } from '../../rpc/token.js';
import { concat, toHex, utf8, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { Scope } from '../../util/scope.js';
import { hashInputs, hashOutputs } from '../hashes.js';
import { Matrix } from '../matrix.js';
import { packedBytes } from '../params.js';
import { Suite } from '../suite.js';
import type { MakeTuples } from './transfer.js';
import { type ClientTuples, clientTuples, TupleSupply } from './tuples.js';
import * as wire from './wire.js';

export interface ClientSettings {
  kernels: DarkmatterKernels;
  helper: wire.DialHelper | undefined;
  token: TokenSource;
  prefetch: number;
  timeoutMs: number;
}

/** One link to the sender, and the tuples that go with it. Calls take turns, and any failure is final. */
export class ClientSession {
  readonly #call: wire.OprfCall;
  readonly #settings: ClientSettings;
  readonly #id: Uint8Array;
  readonly #suite: Suite;
  readonly #matrix: Matrix;
  readonly #knownKey: boolean;
  readonly #tuples = new TupleSupply<ClientTuples>();
  #makeTuples: MakeTuples<ClientTuples> | undefined;

  constructor(settings: ClientSettings, call: wire.OprfCall, welcome: wire.Message<'welcome'>) {
    const { params, helperMode, helperless, id } = welcome;
    if (settings.helper ? helperMode === 'none' : !helperless) {
      throw new OtError('UNSUPPORTED', `this sender ${settings.helper ? 'has no' : 'needs a'} helper`, 'sender');
    }
    this.#call = call;
    this.#settings = settings;
    this.#id = id;
    this.#suite = new Suite(settings.kernels, params);
    this.#matrix = new Matrix(this.#suite, id);
    this.#knownKey = settings.helper !== undefined && helperMode === 'known-key';
  }

  /** Gets tuples for `needed` queries, or as many as one request may, unless some are left. */
  async prepare(needed: number): Promise<void> {
    const [{ helper, prefetch, token, timeoutMs }, call] = [this.#settings, this.#call];
    if (this.#tuples.left > 0) return;
    const source = helper ? 'helper' : 'transfer';
    const count = Math.min(Math.max(needed, prefetch), wire.MAX_TUPLES[source]);
    call.send({ type: 'request', source, count, token: utf8(await tokenOf(token, call.scope, timeoutMs)) });
    const granted = await call.next('granted');
    this.#tuples.refill(await (helper ? this.#claim(helper, granted, count) : this.#transfer(granted, count)), count);
    call.scope.defer(this.#dropTuples);
  }

  /** The PRF's values for as many of the inputs, from `first` on, as one query can take: at least one. */
  async evaluateSome(inputs: readonly Uint8Array[], first: number): Promise<Uint8Array> {
    const [suite, id, call] = [this.#suite, this.#id, this.#call];
    await this.prepare(inputs.length - first);
    call.scope.check();
    const [number, count] = [this.#tuples.next, Math.min(this.#tuples.left, inputs.length - first)];
    const batch = inputs.slice(first, first + count);
    // These are copies, since the tuples are wiped if the link closes just after the answer has come.
    const spent = this.#tuples.spend(count);
    const [r, a, g] = [spent.r, spent.a, spent.g].map((part) => part.slice());
    wipe(spent.r, spent.a, spent.g);
    let y: Uint8Array | undefined;
    try {
      const maskedInputs = suite.xor(hashInputs(suite, id, batch), r);
      call.send({
        type: 'query',
        first: number,
        count,
        bytes: this.#knownKey ? maskedInputs : concat([maskedInputs, a]),
      });
      const answer = await call.next('answer');
      const [opened, share] = wire.partsOf(call, answer, r.length, count * packedBytes(DM_ROWS));
      wire.check(call, answer, suite.isWellPacked(share, DM_ROWS), 'holds malformed trits');
      y = this.#matrix.timesTrits(suite.convert(g, opened, false));
      suite.kernels.dmAddTrits(y, suite.unpack(share, DM_ROWS), DM_ROWS, count);
      return hashOutputs(suite, id, batch, y);
    } finally {
      wipe(r, a, g, y);
    }
  }

  async #claim(dial: wire.DialHelper, granted: wire.Message<'granted'>, count: number): Promise<ClientTuples> {
    const keyBytes = this.#knownKey ? 0 : 2 * this.#suite.bytes;
    const [ticket, route, maskedKey] = wire.partsOf(this.#call, granted, wire.TICKET_BYTES, wire.ROUTE_BYTES, keyBytes);
    const scope = new Scope(this.#call.scope);
    try {
      const helper = await wire.callHelper(scope, () => dial(toHex(route)), this.#settings.timeoutMs);
      helper.send({ type: 'claim', version: wire.VERSION, ticket });
      const { seed } = await helper.next('seed');
      const tuples = clientTuples(this.#suite, seed, count, this.#knownKey ? undefined : maskedKey);
      wipe(seed, maskedKey);
      return tuples;
    } finally {
      scope.end();
    }
  }

  async #transfer(granted: wire.Message<'granted'>, count: number): Promise<ClientTuples> {
    wire.partsOf(this.#call, granted);
    // Loaded on demand, so that a page that uses a helper carries no OT extension.
    const { clientMaker } = await import('./transfer.js');
    this.#makeTuples ??= await clientMaker(this.#call, this.#suite, this.#id);
    return this.#makeTuples(count);
  }

  #dropTuples = (): void => this.#tuples.drop();
}
