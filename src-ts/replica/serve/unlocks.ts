// The sender's part in access: it admits a call, charges for it, and evaluates the blinded keys with a proof.
// A call to a public table has no blinded keys, and is only admitted.
import { createHash } from 'node:crypto';
import type { LookupCall, Message } from '../../lookup/wire.js';
import type { Client } from '../../rpc/host.js';
import type { ServiceContext } from '../../server/service.js';
import type { Budget } from '../../util/budget.js';
import { concat } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Scope } from '../../util/scope.js';
import { Semaphore } from '../../util/semaphore.js';
import { encodeFields } from '../../util/xof.js';
import type { VoprfKey } from '../../voprf/server.js';
import { ELEMENT_BYTES, MAX_BATCH } from '../../voprf/sizes.js';
import { type Recorded, recorderOf } from './monitor.js';
import { requestBytes } from './requests.js';
import type { Accepted } from './retrieval.js';

/** Larger unlocks take turns on one thread, so that they leave the other threads to single lookups. */
const SMALL_UNLOCK = 8;
/** How many keys may wait to be evaluated, in small unlocks and in large ones. */
const MAX_WAITING = { small: 8192, large: MAX_BATCH };

const sizeOf = (count: number): keyof typeof MAX_WAITING => (count > SMALL_UNLOCK ? 'large' : 'small');

export class UnlockServer {
  readonly #context: ServiceContext & { role: 'sender' };
  readonly #memory: Budget;
  readonly #allowance: number;
  readonly #recorded: Recorded;
  readonly #identities = new WeakMap<Client, string>();
  readonly #largeUnlocks = new Semaphore(1);
  readonly #waiting = { small: 0, large: 0 };

  constructor(context: ServiceContext & { role: 'sender' }, memory: Budget, allowance: number) {
    this.#context = context;
    this.#memory = memory.part(memory.limit / 4, 'unlocks', memory.limit / 16);
    this.#allowance = Math.min(allowance, MAX_BATCH);
    this.#recorded = recorderOf(context, 'unlock');
  }

  /** Whom a link last unlocked for, so that its scans wait in that identity's turn. */
  identityOf(client: Client): string {
    return this.#identities.get(client) ?? client.address;
  }

  /** @param accept Asks the receiver's retrieval to take the call on. */
  async serve(table: string, call: LookupCall, request: Message<'unlock'>, client: Client, accept: () => Accepted) {
    const { accepted, evaluation } = await this.#recorded(table, request.count, async () => {
      if (request.count < 1 || request.count > this.#allowance) {
        throw new OtError('ALLOWANCE', `one call allows from 1 to ${this.#allowance} lookups`);
      }
      const accepted = accept();
      return { accepted, evaluation: await this.#unlock(accepted, call, request, client) };
    });
    await accepted.answer(evaluation, this.identityOf(client));
    return undefined;
  }

  async #unlock(accepted: Accepted, call: LookupCall, request: Message<'unlock'>, client: Client): Promise<Uint8Array> {
    const [{ count }, { scope }, { key, manifest }] = [request, call, accepted.version];
    // Anyone can get this far. The memory is for the blinded keys and their evaluations.
    this.#memory.reserve(scope, 2 * count * ELEMENT_BYTES, client.address);
    const blindedBytes = manifest.public ? 0 : count * ELEMENT_BYTES;
    const blinded = await requestBytes(call, request.bytes, blindedBytes, accepted.followingBytes);

    // An overloaded sender refuses before anyone is charged, and never after. Only admitted unlocks count as waiting, so
    // that strangers cannot fill the queue. Those that are authorized together may overfill it, within the memory above.
    await accepted.checkRoom?.(this.identityOf(client));
    if (this.#waiting[sizeOf(count)] + count > MAX_WAITING[sizeOf(count)]) {
      throw new OtError('BUSY', 'too many unlocks are waiting');
    }

    // The same blinded keys under the same table key give the receiver nothing new, so they have the same id.
    // Requests to a public table all look alike, so `admit` gives each a random one.
    const table = manifest.name;
    const id = manifest.public
      ? undefined
      : createHash('sha256')
          .update(encodeFields('replica1/unlock', table, manifest.publicKey, blinded))
          .digest('hex');
    const token = request.token || undefined;
    const asked = { id, method: 'replica', token, table, rows: count, session: false } as const;
    return this.#context.admit(scope, asked, client, async ({ identity, markDelivered }) => {
      this.#identities.set(client, identity);
      const evaluation = manifest.public ? new Uint8Array() : await this.#evaluate(key as VoprfKey, blinded, scope);
      scope.check();
      markDelivered();
      return evaluation;
    });
  }

  async #evaluate(key: VoprfKey, blinded: Uint8Array, scope: Scope): Promise<Uint8Array> {
    const count = blinded.length / ELEMENT_BYTES;
    const evaluate = (): ReturnType<VoprfKey['blindEvaluate']> => key.blindEvaluate(blinded);
    this.#waiting[sizeOf(count)] += count;
    try {
      const { evaluated, proof } = await (count > SMALL_UNLOCK ? this.#largeUnlocks.run(evaluate, scope) : evaluate());
      return concat([evaluated, proof]);
    } finally {
      this.#waiting[sizeOf(count)] -= count;
    }
  }
}
