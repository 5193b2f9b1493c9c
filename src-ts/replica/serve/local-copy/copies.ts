// The sender's part in a local copy: it authorizes a link once, and then sends it files at a limited rate.

import type { LookupCall, Message } from '../../../lookup/wire.js';
import type { Client } from '../../../rpc/host.js';
import { Accounts } from '../../../server/accounts.js';
import type { ServiceContext } from '../../../server/service.js';
import type { Budget } from '../../../util/budget.js';
import { OtError } from '../../../util/errors.js';
import { bytesOfShape } from '../../format/manifest.js';
import type { ServedReplica } from '../served.js';

const HOUR_MS = 3_600_000;
/** Headers and metadata come on top of the buckets, which matters in a small table. */
const EXTRA_COPY_BYTES = 2 ** 17;

export class CopyServer {
  readonly #context: ServiceContext & { role: 'sender' };
  readonly #memory: Budget;
  readonly #copiesPerHour: number;
  readonly #identities = new WeakMap<Client, string>();
  /** Counts copies, and parts of them. */
  readonly #accounts = new Accounts(HOUR_MS);
  readonly #countBytes: (table: string, bytes: number) => void;

  constructor(context: ServiceContext & { role: 'sender' }, memory: Budget, copiesPerHour: number) {
    this.#context = context;
    this.#memory = memory.part(memory.limit / 2, 'copies', memory.limit / 8);
    this.#copiesPerHour = copiesPerHour;
    const sent = context.metrics.counter('copy_bytes_total', 'Bytes sent for local copies.', 'table');
    this.#countBytes = (table, bytes) => sent.inc({ table }, bytes);
  }

  async serveRead(
    { versions, offer }: ServedReplica,
    call: LookupCall,
    request: Message<'read'>,
    client: Client,
  ): Promise<undefined> {
    const table = versions.name;
    const identity = this.#identities.get(client) ?? (await this.#admit(table, call, request, client));
    const account = this.#accounts.current(identity);
    if (account.used >= this.#copiesPerHour) {
      const message = `one identity may download ${this.#copiesPerHour} copies an hour`;
      throw new OtError('BUSY', message, 'sender', { retryAfterMs: Math.max(1, account.endsAt - Date.now()) });
    }

    const bytes = await offer.read(request.name);
    call.scope.check();
    this.#memory.reserve(call.scope, bytes.length, identity);
    const copyBytes = EXTRA_COPY_BYTES + (versions.newest ? bytesOfShape(versions.newest.manifest) : 0);
    account.used += bytes.length / copyBytes;
    call.send({ type: 'file', length: bytes.length });
    await call.write(bytes);
    this.#countBytes(table, bytes.length);
  }

  /** A copy holds no plaintext, so it costs no rows. */
  async #admit(table: string, { scope }: LookupCall, { token }: Message<'read'>, client: Client): Promise<string> {
    const { admit, logger } = this.#context;
    const asked = { method: 'copy', token: token || undefined, table, rows: 0, session: false } as const;
    return admit(scope, asked, client, async ({ identity, markDelivered }) => {
      markDelivered();
      this.#identities.set(client, identity);
      logger.info({ table }, 'copy');
      return identity;
    });
  }
}
