// The side of a sender or a helper that holds no buckets. It cuts each share by shard, and XORs the workers' answers.
import type { NatsConnection } from '@nats-io/transport-node';
import { Poller } from '../../../files/poll.js';
import { loadScanKernels, MAX_QUERIES, type ScanKernels } from '../../../kernels/generated/scan.js';
import type { ServerRole } from '../../../rpc/messages.js';
import { concat } from '../../../util/bytes.js';
import { Deadline } from '../../../util/deadline.js';
import { OtError } from '../../../util/errors.js';
import { Listeners } from '../../../util/listeners.js';
import { Scope } from '../../../util/scope.js';
import type { VoprfKey } from '../../../voprf/server.js';
import { succeed } from '../../build/tools.js';
import {
  type Follower,
  type FollowOptions,
  followPublished,
  type Gate,
  type Published,
} from '../../follow/follower.js';
import { answerBytes, depthOf, type Mode, type Shape, shapeOfShard, shareBytes } from '../../format/shape.js';
import { itemAt } from '../../format/tree-hash.js';
import { xorInto } from '../../store/merkle.js';
import type { Version, Workers } from '../../store/version.js';
import { versionGone } from '../requests.js';
import { connectBus, isUnheard, MODES, subjectOf } from './bus.js';

/** How often the workers are asked which versions they hold, and how long they have to say. */
const [CHECK_MS, PRESENT_MS] = [250, 2000];
/** A request with no answer goes to all the shard's workers after a few times the usual wait, within these bounds. */
const [MIN_RESEND_MS, MAX_RESEND_MS, USUAL_WAITS] = [200, 3000, 3];
const GIVE_UP_MS = 10_000;
/** Of more versions than this that wait for workers, the oldest are never served. */
const MAX_WAITING = 256;

const unanswered = (shard: number): OtError => new OtError('BUSY', `no worker answers for shard ${shard}`);
const shardsOf = ({ manifest }: Version): number[] => [...Array(manifest.shards).keys()];

class BusWorkers implements Workers, Gate {
  readonly #bus: NatsConnection;
  readonly #kernels: ScanKernels;
  readonly #checks = new Poller(() => this.#askWhoHolds(), { everyMs: CHECK_MS });
  readonly #refusals = new Listeners<OtError>();
  readonly #scope = new Scope();
  #served: Version | undefined;
  /** Versions that some shard's workers do not hold yet, oldest first. */
  readonly #waiting: { version: Version; serve(): void }[] = [];
  /** The shard that was last found without a worker. It is asked first, which usually spares the others. */
  #suspect = 0;
  #ready: boolean | undefined;
  /** How long the slowest shard took over the last scan. */
  #usualMs = 0;

  readonly onRefusal = this.#refusals.add;
  readonly check = this.#checks.poll;

  constructor(bus: NatsConnection, kernels: ScanKernels) {
    this.#bus = bus;
    this.#kernels = kernels;
  }

  get ready(): boolean {
    return this.#ready === true;
  }

  offer(given: Version, serve: (version: Version) => void): void {
    const version = { ...given, workers: this };
    const serveNow = (): void => {
      this.#served = version;
      serve(version);
    };
    if (!this.#served) serveNow();
    else if (this.#waiting.push({ version, serve: serveNow }) > MAX_WAITING) this.#waiting.shift();
    void this.check();
  }

  roomFor(shape: Shape, mode: Mode): number {
    const lookupBytes = Math.max(1 + shareBytes(shapeOfShard(shape), mode), answerBytes(shape));
    const room = Math.floor((this.#bus.info?.max_payload ?? 2 ** 20) / lookupBytes);
    if (room > 0) return Math.min(room, MAX_QUERIES);
    throw new OtError('LIMIT', `such a lookup needs messages of ${lookupBytes} bytes: raise the bus's max_payload`);
  }

  async answer(version: Version, mode: Mode, shares: Uint8Array): Promise<Uint8Array> {
    const { manifest } = version;
    const answers = new Uint8Array((shares.length / shareBytes(manifest, mode)) * answerBytes(manifest));
    const scope = new Scope(this.#scope);
    const addShard = async (shard: number): Promise<number> => {
      const request = concat([Uint8Array.of(MODES.indexOf(mode)), this.#narrow(manifest, mode, shares, shard)]);
      const { reply, ms } = await this.#ask(version, shard, request, scope);
      if (reply.length !== answers.length) throw unanswered(shard);
      xorInto(answers, new Uint8Array(reply));
      return ms;
    };
    this.#usualMs = Math.max(...(await Promise.all(shardsOf(version).map(addShard)).finally(scope.end)));
    return answers;
  }

  async close(): Promise<void> {
    this.#scope.end(new OtError('CLOSED', 'the link to the workers is closed'));
    this.#ready = false;
    await Promise.all([this.#checks.close(), this.#bus.close()]);
  }

  /** The shares as they would be for a table that had only this shard. */
  #narrow(shape: Shape, mode: Mode, shares: Uint8Array, shard: number): Uint8Array {
    const own = shapeOfShard(shape);
    const [wholeBytes, ownBytes] = [shape, own].map((each) => shareBytes(each, mode) / 2);
    const count = shares.length / wholeBytes;
    if (mode === 'unconditional') {
      return concat(Array.from({ length: count }, (_, i) => itemAt(itemAt(shares, i, wholeBytes), shard, ownBytes)));
    }
    const narrowed = new Uint8Array(count * ownBytes);
    succeed(this.#kernels.narrowDpf(narrowed, shares, depthOf(shape.buckets), depthOf(own.buckets), shard, count));
    return narrowed;
  }

  /** NATS cannot know that the worker it chose has stalled or died. So a late request goes to all, and any answer will do. */
  #ask(
    version: Version,
    shard: number,
    request: Uint8Array,
    parent: Scope,
  ): Promise<{ reply: Uint8Array; ms: number }> {
    const scope = new Scope(parent);
    scope.endAfter(GIVE_UP_MS, () => unanswered(shard));
    // A worker that has restarted holds no version but the newest.
    const refusal = (): OtError => (version !== this.#served && this.#ready ? versionGone() : unanswered(shard));
    const answered = new Promise<{ reply: Uint8Array; ms: number }>((resolve) => {
      const send = (to: 'one' | 'all', waitMs: number): void => {
        const start = performance.now();
        this.#bus.request(subjectOf(version.version, shard, to), request, { timeout: GIVE_UP_MS }).then(
          ({ data }) => resolve({ reply: data, ms: performance.now() - start }),
          (error) => isUnheard(error) && scope.end(refusal()),
        );
        scope.defer(new Deadline(waitMs, () => send('all', 2 * waitMs)).cancel);
      };
      send('one', Math.min(Math.max(USUAL_WAITS * this.#usualMs, MIN_RESEND_MS), MAX_RESEND_MS));
    });
    return scope.race(answered).finally(scope.end);
  }

  /** Whether every shard of a version has a worker. */
  async #isHeld(version: Version): Promise<boolean> {
    const isHeld = (shard: number): Promise<boolean> =>
      this.#bus.request(subjectOf(version.version, shard, 'all'), undefined, { timeout: PRESENT_MS }).then(
        () => true,
        () => false,
      );
    const shards = shardsOf(version);
    if (this.#suspect < shards.length && !(await isHeld(this.#suspect))) return false;
    const missing = (await Promise.all(shards.map(isHeld))).indexOf(false);
    if (missing >= 0) this.#suspect = missing;
    return missing < 0;
  }

  /** Serves the versions up to the newest one that the workers hold, and notes whether lookups can be answered. */
  async #askWhoHolds(): Promise<void> {
    const until = performance.now() + PRESENT_MS;
    for (const waiting of [...this.#waiting].reverse()) {
      if (performance.now() > until) break;
      if (!(await this.#isHeld(waiting.version))) continue;
      for (const { serve } of this.#waiting.splice(0, this.#waiting.indexOf(waiting) + 1)) serve();
      break;
    }
    const [wasReady, isReady] = [this.#ready, await this.#isHeld(this.#served as Version)];
    this.#scope.check();
    this.#ready = isReady;
    if (!isReady && wasReady !== false) this.#refusals.tell(unanswered(this.#suspect));
  }
}

/** A bus that carries both servers' shares shows every lookup. Each server says that it is there, so the later one finds out. */
async function claim(bus: NatsConnection, role: ServerRole): Promise<void> {
  const other = role === 'sender' ? 'helper' : 'sender';
  bus.subscribe(`helix-ot.role.${role}`, { callback: (error, message) => void (error || message.respond()) });
  const reply = await bus.request(`helix-ot.role.${other}`, undefined, { timeout: PRESENT_MS }).catch((cause) => {
    // A monitor that listens to every subject makes it a time-out.
    if (isUnheard(cause) || cause.name === 'TimeoutError') return undefined;
    throw new OtError('UNAUTHORIZED', `cannot ask NATS whether a ${other} uses it: ${cause.message}`, undefined, {
      cause,
    });
  });
  if (reply) {
    const why = 'a bus or a worker that sees the shares of both learns every lookup';
    throw new RangeError(`a ${other} already uses this NATS bus, so the ${role} needs another: ${why}`);
  }
}

/** The follower of a published table for a sender or a helper. With `nats` it holds no buckets. It is not started yet. */
export async function followFor(
  role: ServerRole,
  options: Published & FollowOptions,
  keyFor?: (publicKey: Uint8Array) => Promise<VoprfKey>,
): Promise<Follower> {
  if (options.nats === undefined) return followPublished(options, { keyFor });
  const [kernels, bus] = [await loadScanKernels(options.backend), await connectBus(options.nats)];
  try {
    await claim(bus, role);
    return followPublished(options, { keyFor, shard: 'none', gate: new BusWorkers(bus, kernels) });
  } catch (error) {
    await bus.close();
    throw error;
  }
}
