import type { ReceiverKernels } from '../kernels/generated/receiver.js';
import type { Backend } from '../kernels/kernels.js';
import { checkTrusted } from '../lookup/distrust.js';
import {
  type Connection,
  checkExpected,
  type Method,
  type Settings,
  TableReplaced,
  unexpected,
} from '../lookup/method.js';
import type {
  BatchOptions,
  CallOptions,
  LookupKey,
  Receiver,
  RecordBytes,
  Session,
  SessionOptions,
  TableInfo,
} from '../lookup/types.js';
import { DECKS_PER_LINK, type Message } from '../lookup/wire.js';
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

/** Holds the links, and follows what the sender serves, which may be replaced at any time. */
export class LookupReceiver<T> extends LookupCalls<T> {
  readonly stats = { bytesSent: 0, bytesReceived: 0 };
  quota: Receiver<T>['quota'];
  readonly #connection: Connection;
  #method!: Method;
  /** The method of the sender's first greeting. */
  #chosen: TableInfo['method'] | undefined;
  #replica: Promise<Method> | undefined;

  constructor(kernels: ReceiverKernels, settings: Settings<T>) {
    super(settings.decode ?? ((record: RecordBytes) => record as T));
    const { token = '', timeoutMs, oneServer, localCopy } = settings;
    const retrieval = oneServer ? 'one-server' : localCopy ? 'local-copy' : 'two-server';
    const [scope, route] = [new Scope(), randomBytes(16)];
    const remote = (role: ServerRole): Connection['sender'] =>
      serverOf(role, settings, { kernels, scope, route, retrieval, stats: this.stats, onMessage: this.#hear });
    const sender = remote('sender');
    this.#connection = {
      settings,
      kernels,
      scope,
      route,
      retrieval,
      sender,
      helper: retrieval === 'two-server' ? remote('helper') : sender,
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
    // Only a replica will do, so its code can load while the socket opens. The greeting hears of a failure.
    if (this.#connection.retrieval !== 'two-server') this.#replica = loadReplica(this.#connection);
    this.#replica?.catch(() => {});
    await this.#catchUp(options).catch((error) => {
      this.#connection.scope.end(error);
      throw error;
    });
  }

  async refresh(options: CallOptions = {}): Promise<TableInfo> {
    checkOptions('refresh', options, 'signal onProgress');
    // A sender announces a new replica by itself, but a new table of decks only when it greets a link.
    if (!this.#replica) this.#connection.sender.retire();
    await this.#catchUp(options);
    return this.info;
  }

  /** A key means the same in a new version of the table, as an index does not, so this restarts once. */
  override async lookupMany(keys: readonly LookupKey[], options?: BatchOptions): Promise<(T | undefined)[]> {
    try {
      return await super.lookupMany(keys, options);
    } catch (error) {
      if (!(error instanceof TableReplaced) || this.#method.info.kind !== 'keyed') throw error;
      return super.lookupMany(keys, options);
    }
  }

  async session(options: SessionOptions = {}): Promise<Session<T>> {
    checkOptions('session', options, 'signal onProgress lookups');
    const method = this.sourceFor({}) as Method;
    const scope = new Scope(this.#connection.scope);
    const stopFollowing = scope.follow(options.signal);
    try {
      return asyncDisposable(new LookupSession(this.decode, scope, await method.session(scope, options)));
    } catch (error) {
      scope.end(error);
      return this.rethrow(error);
    } finally {
      stopFollowing();
    }
  }

  async close(): Promise<void> {
    this.#connection.scope.end(new OtError('CLOSED', 'this receiver is closed', undefined, { retryable: false }));
  }

  protected source(): Method {
    const { scope, settings } = this.#connection;
    scope.check();
    checkTrusted(settings);
    if (this.#method.info.method === 'deck') checkExpected(settings, this.#method.info);
    return this.#method;
  }

  async #catchUp({ signal, onProgress }: CallOptions): Promise<void> {
    const { sender, helper, settings } = this.#connection;
    checkTrusted(settings);
    const scope = new Scope(this.#connection.scope);
    scope.follow(signal);
    try {
      await scope.race(Promise.all([sender.link(), helper.link()]));
      await this.#method.prepare?.(scope, onProgress);
      checkExpected(settings, this.#method.info);
      this.meant = this.#method.info.version;
    } finally {
      scope.end();
    }
  }

  #hear = async (link: Link<Message>, message: Message): Promise<void> => {
    if (link.party === 'helper') {
      if (message.type === 'serving') (await this.#replica)?.hear?.(link, message);
    } else if (message.type === 'quota') {
      this.quota = { remaining: message.remaining, renewsAt: new Date(message.renewsAt) };
    } else if (message.type === 'table') {
      this.#keepMethod('deck');
      const { deckMethod } = await loaded(import('../deck/client/method.js'));
      this.#method = deckMethod(this.#connection, message);
    } else if (message.type === 'replica') {
      this.#keepMethod('replica');
      this.#replica ??= loadReplica(this.#connection);
      const replica = await this.#replica;
      replica.hear?.(link, message);
      this.#method = replica;
    }
  };

  /** Each method shows the servers something that the other hides, so a sender cannot move a receiver between them. */
  #keepMethod(announced: TableInfo['method']): void {
    this.#chosen ??= announced;
    if (announced !== this.#chosen) throw unexpected(`is now served as a ${announced}: connect again to accept that`);
  }
}

/** A page loads only the method and the retrieval that it uses. */
const REPLICA_METHODS = {
  'two-server': () => import('../replica/client/two-server/retrieval.js'),
  'local-copy': () => import('../replica/client/local-copy/retrieval.js'),
  'one-server': () => import('../replica/client/one-server/retrieval.js'),
};

const loadReplica = (connection: Connection): Promise<Method> =>
  loaded(REPLICA_METHODS[connection.retrieval]().then(({ method }) => method(connection)));

function loaded<T>(code: Promise<T>): Promise<T> {
  return code.catch((cause) => {
    if (cause instanceof OtError) throw cause;
    throw new OtError('UNREACHABLE', "the code for this table's method did not load", undefined, { cause });
  });
}
