import { deckMethod } from '../deck/client/method.js';
import { DECKS_PER_LINK } from '../deck/format/deck.js';
import type { ReceiverKernels } from '../kernels/generated/receiver.js';
import type { Backend } from '../kernels/kernels.js';
import {
  type Connection,
  checkExpected,
  type Method,
  type RecordSource,
  type Settings,
  TableReplaced,
} from '../lookup/method.js';
import type {
  BatchOptions,
  CallOptions,
  Receiver,
  RecordBytes,
  Session,
  SessionOptions,
  TableInfo,
} from '../lookup/types.js';
import type { Message } from '../lookup/wire.js';
import type { ReplicaMethod } from '../replica/client/method.js';
import type { Link } from '../rpc/link.js';
import type { ServerRole } from '../rpc/messages.js';
import { tokenOf } from '../rpc/token.js';
import { asyncDisposable } from '../util/disposable.js';
import { OtError } from '../util/errors.js';
import { checkOptions } from '../util/options.js';
import { randomBytes } from '../util/random.js';
import { Scope } from '../util/scope.js';
import { Semaphore } from '../util/semaphore.js';
import { serverOf } from './links.js';
import { LookupCalls } from './lookups.js';
import { LookupSession } from './session.js';

/** Holds the two links, and follows what the sender serves, which may be replaced at any time. */
export class LookupReceiver<T> extends LookupCalls<T> {
  readonly stats = { bytesSent: 0, bytesReceived: 0 };
  quota: Receiver<T>['quota'];
  readonly #connection: Connection;
  #method!: Method;
  /** A replica's code is loaded when the sender first announces one. */
  #replica: Promise<ReplicaMethod> | undefined;
  /** The version that the caller's indices refer to. */
  #knownVersion: string | undefined;

  constructor(kernels: ReceiverKernels, settings: Settings<T>) {
    super(settings.decode ?? ((record: RecordBytes) => record as T));
    const { token = '', timeoutMs } = settings;
    const [scope, route] = [new Scope(), randomBytes(16)];
    const remote = (role: ServerRole): Connection['sender'] =>
      serverOf(role, settings, { kernels, scope, route, stats: this.stats, onMessage: this.#hear });
    const sender = remote('sender');
    this.#connection = {
      settings,
      kernels,
      scope,
      route,
      sender,
      // With a local copy the sender is the only server, and a table that needs a helper is refused.
      helper: settings.localCopy ? sender : remote('helper'),
      senderCalls: new Semaphore(DECKS_PER_LINK),
      unconditional: settings.security === 'unconditional',
      token: (call) => tokenOf(token, call, timeoutMs),
      adopt: this.#hear,
    };
  }

  get backend(): Backend {
    return this.#connection.kernels.backend;
  }

  get info(): TableInfo {
    return { ...this.#method.info };
  }

  async open(options: CallOptions): Promise<void> {
    await this.#catchUp(options).catch((error) => {
      this.#connection.scope.end(error);
      throw error;
    });
  }

  async refresh(options: CallOptions = {}): Promise<TableInfo> {
    // A sender announces a new replica by itself, but a new table of decks only when it greets a link.
    if (!this.#replica) this.#connection.sender.retire();
    await this.#catchUp(options);
    return this.info;
  }

  /** A key means the same in a new version of the table, as an index does not, so this restarts once. */
  override async lookupMany(
    keys: readonly (string | Uint8Array)[],
    options?: BatchOptions,
  ): Promise<(T | undefined)[]> {
    try {
      return await super.lookupMany(keys, options);
    } catch (error) {
      if (!(error instanceof TableReplaced) || this.#method.info.kind !== 'keyed') throw error;
      return super.lookupMany(keys, options);
    }
  }

  async session(options: SessionOptions = {}): Promise<Session<T>> {
    checkOptions('session', options, 'signal onProgress lookups');
    const method = this.#current();
    const scope = new Scope(this.#connection.scope);
    const stopFollowing = scope.follow(options.signal);
    try {
      return asyncDisposable(new LookupSession(this.decode, scope, await method.session(scope, options)));
    } catch (error) {
      scope.end(error);
      return this.#rethrow(error);
    } finally {
      stopFollowing();
    }
  }

  async close(): Promise<void> {
    this.#connection.scope.end(new OtError('CLOSED', 'this receiver is closed', undefined, { retryable: false }));
  }

  protected source(): RecordSource {
    const method = this.#current();
    return { info: method.info, fetch: (query, options) => method.fetch(query, options).catch(this.#rethrow) };
  }

  async #catchUp({ signal, onProgress }: CallOptions): Promise<void> {
    const { sender, helper } = this.#connection;
    const scope = new Scope(this.#connection.scope);
    scope.follow(signal);
    try {
      await scope.race(Promise.all([sender.link(), helper.link()]));
      await this.#method.prepare?.(scope, onProgress);
      this.#knownVersion = undefined;
      this.#current();
    } finally {
      scope.end();
    }
  }

  /** The table for a new call. Throws `TABLE_CHANGED` if it is not the one that the caller has in mind. */
  #current(): Method {
    this.#connection.scope.check();
    const { info } = this.#method;
    const known = this.#knownVersion ?? info.version;
    this.#knownVersion = info.version;
    if (info.kind === 'indexed' && known !== info.version) throw new TableReplaced();
    checkExpected(this.#connection.settings, info);
    return this.#method;
  }

  /** A caller that hears of a new table is not told again at its next call. */
  #rethrow = (error: unknown): never => {
    if (error instanceof TableReplaced) this.#knownVersion = undefined;
    throw error;
  };

  #hear = async (link: Link<Message>, message: Message): Promise<void> => {
    if (link.party === 'helper') {
      if (message.type === 'serving') (await this.#replica)?.hear(link, message);
    } else if (message.type === 'quota') {
      this.quota = { remaining: message.remaining, renewsAt: new Date(message.renewsAt) };
    } else if (message.type === 'table') {
      if (this.#connection.settings.localCopy) throw new OtError('UNSUPPORTED', 'only a replica has local copies');
      this.#method = deckMethod(this.#connection, message);
      this.#replica?.then((replica) => replica.close()).catch(() => {});
      this.#replica = undefined;
    } else if (message.type === 'replica') {
      this.#replica ??= import('../replica/client/method.js').then(({ replicaMethod }) =>
        replicaMethod(this.#connection),
      );
      const loading = this.#replica;
      const replica = await loading.catch((cause) => {
        this.#replica = undefined; // The next link tries again.
        if (cause instanceof OtError) throw cause;
        throw new OtError('UNREACHABLE', 'the code for replicas did not load', undefined, { cause });
      });
      replica.hear(link, message);
      if (this.#replica === loading) this.#method = replica;
    }
  };
}
