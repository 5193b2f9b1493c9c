import type { ReceiverKernels } from '../kernels/generated/receiver.js';
import type { Backend } from '../kernels/kernels.js';
import type { ServerRole } from '../rpc/messages.js';
import { tokenOf } from '../rpc/token.js';
import { asyncDisposable } from '../util/disposable.js';
import { OtError } from '../util/errors.js';
import { randomBytes } from '../util/random.js';
import { Scope } from '../util/scope.js';
import { Semaphore } from '../util/semaphore.js';
import { DECKS_PER_LINK } from './deck/format.js';
import { deckMethod } from './deck/method.js';
import { type Settings, serverOf } from './links.js';
import { LookupCalls } from './lookups.js';
import { type Connection, type Method, type RecordSource, TableReplaced } from './method.js';
import { LookupSession } from './session.js';
import type { BatchOptions, Receiver, RecordBytes, Session, SessionOptions, TableInfo } from './types.js';
import type { Message } from './wire.js';

/** Holds the two links, and follows what the sender serves, which may be replaced at any time. */
export class LookupReceiver<T> extends LookupCalls<T> {
  readonly stats = { bytesSent: 0, bytesReceived: 0 };
  quota: Receiver<T>['quota'];
  readonly #connection: Connection;
  readonly #expected: Settings<T>['expect'];
  #method!: Method;
  /** The version that the caller's indices refer to. */
  #knownVersion: string | undefined;

  constructor(kernels: ReceiverKernels, settings: Settings<T>) {
    super(settings.decode ?? ((record: RecordBytes) => record as T));
    const { token = '', timeoutMs } = settings;
    const [scope, route] = [new Scope(), randomBytes(16)];
    const remote = (role: ServerRole): Connection['sender'] =>
      serverOf(role, settings, { kernels, scope, route, stats: this.stats, onMessage: this.#hear });
    this.#expected = settings.expect;
    this.#connection = {
      kernels,
      scope,
      route,
      sender: remote('sender'),
      helper: remote('helper'),
      senderCalls: new Semaphore(DECKS_PER_LINK),
      unconditional: settings.security === 'unconditional',
      token: (call) => tokenOf(token, call, timeoutMs),
      adopt: (table) => this.#hear('sender', table),
    };
  }

  get backend(): Backend {
    return this.#connection.kernels.backend;
  }

  get info(): TableInfo {
    return { ...this.#method.info };
  }

  async open(signal: AbortSignal | undefined): Promise<void> {
    const { scope, sender, helper } = this.#connection;
    const stopFollowing = scope.follow(signal);
    try {
      await Promise.all([sender.link(), helper.link()]);
      this.#current();
    } catch (error) {
      scope.end(error);
      throw error;
    } finally {
      stopFollowing();
    }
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

  /** The table for a new call. Throws `TABLE_CHANGED` if it is not the one that the caller has in mind. */
  #current(): Method {
    this.#connection.scope.check();
    const { info } = this.#method;
    const known = this.#knownVersion ?? info.version;
    this.#knownVersion = info.version;
    if (info.kind === 'indexed' && known !== info.version) throw new TableReplaced();

    const { version, count } = this.#expected ?? {};
    const unexpected = (what: string): OtError =>
      new OtError('TABLE_CHANGED', `the table ${what}`, 'sender', { retryable: false });
    if (version !== undefined && version.toLowerCase() !== info.version) {
      throw unexpected('is not the version that was expected');
    }
    if (count !== undefined && count !== info.count) throw unexpected(`has ${info.count} records, not ${count}`);
    return this.#method;
  }

  /** A caller that hears of a new table is not told again at its next call. */
  #rethrow = (error: unknown): never => {
    if (error instanceof TableReplaced) this.#knownVersion = undefined;
    throw error;
  };

  #hear = (role: ServerRole, message: Message): void => {
    if (role !== 'sender') return;
    if (message.type === 'table') this.#method = deckMethod(this.#connection, message);
    if (message.type === 'quota') this.quota = { remaining: message.remaining, renewsAt: new Date(message.renewsAt) };
  };
}
