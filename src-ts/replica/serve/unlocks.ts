// The sender's part in an unlock: it authorizes, evaluates the blinded keys, and answers with a proof and a pass.
import { createHash } from 'node:crypto';
import type { LookupCall, Message } from '../../lookup/wire.js';
import type { Client } from '../../rpc/host.js';
import type { ServiceContext } from '../../server/service.js';
import type { Budget } from '../../util/budget.js';
import { concat } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { Semaphore } from '../../util/semaphore.js';
import { encodeFields } from '../../util/xof.js';
import { ELEMENT_BYTES, MAX_BATCH } from '../../voprf/sizes.js';
import { expectRequest, requestBytes } from '../format/calls.js';
import { type FetchServer, versionGone } from './fetches.js';
import type { Versions } from './versions.js';

/** Larger unlocks take turns on one thread, so that they leave the other threads to single lookups. */
const SMALL_UNLOCK = 8;
/** How many keys may wait to be evaluated, in small unlocks and in large ones. */
const MAX_WAITING = { small: 8192, large: MAX_BATCH };

export class UnlockServer {
  /** Whom each link last unlocked for, so that its fetches wait in that identity's turn. */
  readonly identities = new WeakMap<Client, string>();
  readonly #context: ServiceContext & { role: 'sender' };
  readonly #fetches: FetchServer;
  readonly #memory: Budget;
  readonly #allowance: number;
  readonly #largeUnlocks = new Semaphore(1);
  readonly #waiting = { small: 0, large: 0 };
  readonly #record: (table: string, outcome: string, rows: number, seconds: number, reason?: string) => void;

  constructor(context: ServiceContext & { role: 'sender' }, fetches: FetchServer, memory: Budget, allowance: number) {
    const { metrics, logger } = context;
    this.#context = context;
    this.#fetches = fetches;
    this.#memory = memory.part(memory.limit / 4, 'unlocks', memory.limit / 16);
    this.#allowance = Math.min(allowance, MAX_BATCH);
    const unlocks = metrics.counter('unlocks_total', 'Unlocks requested, by outcome.', 'table', 'outcome');
    const keys = metrics.counter('unlocked_keys_total', 'Keys in the unlocks that were answered.', 'table');
    const unlockSeconds = metrics.seconds('unlock_seconds', 'Time from an unlock to its answer.', 'table');
    this.#record = (table, outcome, rows, seconds, reason) => {
      unlocks.inc({ table, outcome });
      if (outcome === 'unlocked') {
        keys.inc({ table }, rows);
        unlockSeconds.observe({ table }, seconds);
      }
      logger.info({ table, rows, outcome, reason, seconds }, 'unlock');
    };
  }

  async serveUnlock(
    versions: Versions,
    call: LookupCall,
    request: Message<'unlock'>,
    client: Client,
  ): Promise<undefined> {
    expectRequest(call);
    const start = performance.now();
    const record = (outcome: string, reason?: string): void =>
      this.#record(versions.name, outcome, request.count, (performance.now() - start) / 1000, reason);
    try {
      await this.#unlock(versions, call, request, client);
      record('unlocked');
    } catch (error) {
      if (error instanceof OtError) record(error.code, error.message);
      throw error;
    }
  }

  async #unlock(versions: Versions, call: LookupCall, request: Message<'unlock'>, client: Client): Promise<void> {
    const { admit } = this.#context;
    const [{ publicKey, route, count }, { scope }, table] = [request, call, versions.name];
    const key = versions.keyFor(publicKey);
    if (!key) throw versionGone();
    if (count < 1 || count > this.#allowance) {
      throw new OtError('ALLOWANCE', `one call allows from 1 to ${this.#allowance} lookups`);
    }
    // Anyone can get this far. The memory is for the blinded keys and their evaluations.
    this.#memory.reserve(scope, 2 * count * ELEMENT_BYTES, client.address);
    const blinded = await requestBytes(call, request.bytes, count * ELEMENT_BYTES);

    // An overloaded sender refuses before anyone is charged, and never after. Only admitted unlocks count as waiting, so
    // that strangers cannot fill the queue. Those that are authorized together may overfill it, within the memory above.
    const [scanner, size] = [await this.#fetches.scanner(), count > SMALL_UNLOCK ? 'large' : 'small'] as const;
    scanner.checkRoom(this.identities.get(client) ?? client.address, count);
    if (this.#waiting[size] + count > MAX_WAITING[size]) throw new OtError('BUSY', 'too many unlocks are waiting');

    // The same blinded keys under the same table key give the receiver nothing new, so they have the same id.
    const id = createHash('sha256')
      .update(encodeFields('replica1/unlock', table, publicKey, blinded))
      .digest('hex');
    const asked = {
      id,
      method: 'replica',
      token: request.token || undefined,
      table,
      rows: count,
      session: false,
    } as const;
    await admit(scope, asked, client, async ({ identity, markDelivered }) => {
      this.identities.set(client, identity);
      this.#waiting[size] += count;
      const evaluate = (): ReturnType<typeof key.blindEvaluate> => key.blindEvaluate(blinded);
      const { evaluated, proof } = await (size === 'large'
        ? this.#largeUnlocks.run(evaluate, scope)
        : evaluate()
      ).finally(() => {
        this.#waiting[size] -= count;
      });

      scope.check();
      markDelivered();
      await call.write(concat([evaluated, proof, this.#fetches.passes.issue(table, route, count)]));
    });
  }
}
