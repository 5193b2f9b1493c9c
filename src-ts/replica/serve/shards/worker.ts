// A worker holds one shard of a published table, and scans it for the one server whose bus it is on.
import type { Msg, NatsConnection, Subscription } from '@nats-io/transport-node';
import { loadEntriesKernels } from '../../../kernels/generated/entries.js';
import { defaultThreads } from '../../../kernels/node/threads.js';
import { checkInteger } from '../../../util/arguments.js';
import { asyncDisposable } from '../../../util/disposable.js';
import { OtError } from '../../../util/errors.js';
import { checkOptions } from '../../../util/options.js';
import { Scope } from '../../../util/scope.js';
import type { Hasher } from '../../../util/xof.js';
import { MACHINE_OPTIONS } from '../../build/tools.js';
import {
  type FollowOptions,
  followPublished,
  type Nats,
  PUBLISHED_OPTIONS,
  type Published,
} from '../../follow/follower.js';
import { MAX_SHARDS } from '../../format/shape.js';
import { pathsAbove } from '../../store/portion.js';
import { answeringShares } from '../scan.js';
import { Scanner } from '../scanner.js';
import { type Version, Versions } from '../versions.js';
import { connectBus, MODES, subjectOf } from './bus.js';

/** The longest that a worker waits for the bus to confirm its subscriptions, or their end. */
const CONFIRM_MS = 5000;

export interface WorkerOptions extends Published, FollowOptions {
  /** The bus of the sender, or that of the helper. */
  nats: Nats;
  /** Which shard to hold, counting from 0. */
  shard: number;
  /** Hears why a poll gave no version, or a request no answer. By default it is `process.emitWarning`. */
  onWarning?: (message: string) => void;
}

export interface ShardWorker extends AsyncDisposable {
  /** The newest version that it holds, in 64 hex digits. */
  readonly version: string;
  /** The memory of its shard, with the older versions. */
  readonly bytes: number;
  /** Leaves the bus, once it has answered the requests that it has taken. */
  close(): Promise<void>;
}

/** Subscribes to each version for as long as it is held, so that NATS knows who can answer for which. */
class Subscriber {
  readonly #bus: NatsConnection;
  readonly #scanner: Scanner;
  readonly #hasher: Hasher;
  readonly #shard: number;
  readonly #warn: (error: Error) => void;
  readonly #subscriptions = new Map<Version, Subscription[]>();
  readonly #underWay = new Set<Promise<unknown>>();

  constructor(bus: NatsConnection, scanner: Scanner, hasher: Hasher, shard: number, warn: (error: Error) => void) {
    this.#bus = bus;
    this.#scanner = scanner;
    this.#hasher = hasher;
    this.#shard = shard;
    this.#warn = warn;
  }

  offer(versions: Version[]): void {
    const held = new Set(versions);
    for (const [version, subscriptions] of this.#subscriptions) {
      if (held.delete(version)) continue;
      for (const subscription of subscriptions) subscription.unsubscribe();
      this.#subscriptions.delete(version);
    }
    for (const version of held) this.#subscriptions.set(version, this.#subscribe(version));
  }

  async drain(): Promise<void> {
    await Promise.all([...this.#subscriptions.values()].flat().map((subscription) => subscription.drain()));
    await Promise.all(this.#underWay);
    await this.#bus.flush();
  }

  #subscribe(version: Version): Subscription[] {
    const { manifest, snapshot, shardRoots } = version;
    const [scanner, shard] = [this.#scanner, this.#shard];
    const paths = pathsAbove(this.#hasher, manifest, shardRoots as Uint8Array, shard);

    async function answer(message: Msg): Promise<void> {
      const { data } = message;
      if (data.length === 0) return void message.respond();
      if (!MODES[data[0]]) throw new OtError('BAD_MESSAGE', 'a request on the bus has no mode');
      const answering = answeringShares(scanner.threads, snapshot, MODES[data[0]], undefined, paths);
      message.respond(await scanner.submit(answering, data.subarray(1), 'bus'));
    }
    // A refusal is not sent, since it could overtake another worker's answer.
    const callback = (error: Error | null, message: Msg): void => {
      const answered = (error ? Promise.reject(error) : answer(message)).catch(this.#warn);
      this.#underWay.add(answered);
      answered.then(() => this.#underWay.delete(answered));
    };
    return [
      this.#bus.subscribe(subjectOf(version.version, shard, 'one'), { callback, queue: 'workers' }),
      this.#bus.subscribe(subjectOf(version.version, shard, 'all'), { callback }),
    ];
  }
}

/**
 * Starts a worker, and resolves once it holds its shard and is on the bus. It needs no secret and holds no plaintext.
 * @example
 * await using worker = await startWorker({ nats: 'tls://bus.example', source, publisherKey, shard: 3 });
 * @throws {@link OtError} if the bus cannot be reached, or there is no version with that shard to begin with.
 */
export async function startWorker(options: WorkerOptions): Promise<ShardWorker> {
  checkOptions('startWorker', options, `${PUBLISHED_OPTIONS} shard onWarning pollMs signal ${MACHINE_OPTIONS}`);
  const { shard, backend, threads = defaultThreads('serve') } = options;
  const { onWarning = (message) => process.emitWarning(message, { code: 'HELIX_OT_WORKER' }) } = options;
  checkInteger('shard', shard, 0, MAX_SHARDS - 1);
  if (typeof onWarning !== 'function') throw new TypeError('onWarning must be a function');
  const warn = ({ message }: Error): void => onWarning(message);
  const follower = followPublished({ ...options, threads }, { shard });
  const [scanner, hasher] = [await Scanner.start({ backend, threads }), await loadEntriesKernels(backend)];
  const bus = await connectBus(options.nats ?? '');
  const subscriber = new Subscriber(bus, scanner, hasher, shard, warn);
  const confirmed = (work: Promise<void>): Promise<void> =>
    new Scope().raceFor(work, CONFIRM_MS, () => new OtError('TIMEOUT', 'NATS does not answer'));
  let versions: Versions | undefined;

  async function close(): Promise<void> {
    await follower.close();
    versions?.close();
    await confirmed(subscriber.drain()).catch(() => {});
    scanner.close();
    await bus.close();
  }

  try {
    await follower.start(options.signal);
    const held = new Versions((follower.newest as Version).manifest.name);
    versions = held;
    held.onChange(() => subscriber.offer(held.list));
    held.onRefusal(warn);
    held.track(follower);
    await confirmed(bus.flush());
    return asyncDisposable({
      get version() {
        return (held.newest as Version).version;
      },
      get bytes() {
        return held.bytes;
      },
      close,
    });
  } catch (error) {
    await close();
    throw error;
  }
}
