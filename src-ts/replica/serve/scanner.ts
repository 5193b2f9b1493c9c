// A server's queue of lookups, for all its replicas. It runs one pass at a time, and fills each fairly.
import { MAX_QUERIES } from '../../kernels/generated/scan.js';
import { loadScanThreads, type ScanThreads, type ThreadOptions } from '../../kernels/node/scan-threads.js';
import { checkInteger } from '../../util/arguments.js';
import { OtError } from '../../util/errors.js';
import { nextTask } from '../../util/pace.js';
import { Scope } from '../../util/scope.js';
import type { Mode, Span } from '../format/shape.js';
import { itemAt } from '../format/tree-hash.js';
import type { Snapshot } from '../store/snapshot.js';
import { type Answering, answeringShares } from './scan.js';

export interface ScannerOptions extends ThreadOptions {
  /** How many lookups may wait. One with large buckets counts once for each 16 KiB of its request and answer. */
  maxWaiting?: number;
  /** Told of each pass, for metrics. */
  onPass?: (lookups: number, ms: number) => void;
}

const DEFAULT_MAX_WAITING = 8192;
const LOOKUP_BYTES = 2 ** 14;

/** The most that one request and its answers may take. */
export const MAX_REQUEST_BYTES = 2 ** 26;

/**
 * A pass costs little more for eight lookups than for one. So once a pass has served `CROWD` requests, the next waits up to
 * `GATHER_MS` for more of them, until it has `ENOUGH` lookups. A few receivers never wait.
 */
const [CROWD, GATHER_MS, ENOUGH] = [4, 12, 32];

const ANSWERED = Symbol('answered');

interface Request {
  readonly answering: Answering;
  readonly questions: Uint8Array;
  readonly answers: Uint8Array;
  readonly lookups: number;
  /** How many lookups some pass has taken. */
  taken: number;
  /** Its time in the queue, which ends with `ANSWERED` or with the reason for rejecting it. */
  readonly scope: Scope;
}

/** The requests of one identity, and how much of the queue they fill. */
interface Client {
  readonly requests: Set<Request>;
  load: number;
}

const isWaiting = ({ taken, lookups }: Request): boolean => taken < lookups;

function takeLookup(request: Request): unknown {
  const { answering, questions, answers } = request;
  const i = request.taken++;
  return answering.lookup(itemAt(questions, i, answering.requestBytes), itemAt(answers, i, answering.answerBytes));
}

export class Scanner {
  readonly threads: ScanThreads;
  readonly #maxWaiting: number;
  readonly #onPass: ScannerOptions['onPass'];
  readonly #scope = new Scope();
  /** Whoever was served longest ago comes first, here and among a client's requests. */
  readonly #clients = new Map<string, Client>();
  readonly #lastPasses = new WeakMap<object, number>();
  #passes = 0;
  #load = 0;
  #running = false;
  #crowded = false;
  #stopGathering: (() => void) | undefined;

  private constructor(threads: ScanThreads, maxWaiting: number, onPass: ScannerOptions['onPass']) {
    this.threads = threads;
    this.#maxWaiting = maxWaiting;
    this.#onPass = onPass;
  }

  static async start(options: ScannerOptions = {}): Promise<Scanner> {
    const { maxWaiting = DEFAULT_MAX_WAITING, onPass } = options;
    checkInteger('maxWaiting', maxWaiting, 1, Number.MAX_SAFE_INTEGER);
    return new Scanner(await loadScanThreads(options), maxWaiting, onPass);
  }

  /** How much of `maxWaiting` is in use. */
  get waiting(): number {
    return this.#load;
  }

  /**
   * An identity may hold only as much of the queue as is still free, so that a few cannot fill it. A call needs room for
   * one pass of its lookups, since the rest can follow as those are answered. An empty queue refuses nothing.
   * @throws {@link OtError} `BUSY` if there is no room for these lookups now.
   */
  checkRoom(identity: string, lookups: number): void {
    const wanted = (this.#clients.get(identity)?.load ?? 0) + Math.min(lookups, MAX_QUERIES);
    if (this.#load > 0 && wanted > this.#maxWaiting - this.#load) {
      throw new OtError('BUSY', 'too many lookups are waiting for a scan');
    }
  }

  /** The answers to some lookups' shares, for two-server retrieval. It throws as `submit` does. */
  answer(
    snapshot: Snapshot,
    mode: Mode,
    shares: Uint8Array,
    identity: string,
    scope?: Scope,
    span?: Span,
  ): Promise<Uint8Array> {
    return this.submit(answeringShares(this.threads, snapshot, mode, span), shares, identity, scope);
  }

  /**
   * The answers to some lookups, in their order. If the scope ends first, what is not yet scanned is dropped.
   * @throws {@link OtError} `BUSY` as `checkRoom` does, `BAD_MESSAGE` unless the questions are of whole lookups, `LIMIT`
   * past `MAX_REQUEST_BYTES`, and `CLOSED` once the scanner is.
   */
  async submit(answering: Answering, questions: Uint8Array, identity: string, scope?: Scope): Promise<Uint8Array> {
    this.#scope.check();
    scope?.check();
    const lookups = questions.length / answering.requestBytes;
    if (!Number.isInteger(lookups)) throw new OtError('BAD_MESSAGE', 'the request has the wrong length for this table');
    if (lookups === 0) return new Uint8Array();
    const bytes = questions.length + lookups * answering.answerBytes;
    if (bytes > MAX_REQUEST_BYTES) {
      throw new OtError('LIMIT', `one request and its answers may take ${MAX_REQUEST_BYTES} bytes at most`);
    }
    this.checkRoom(identity, lookups);

    const answers = new Uint8Array(bytes - questions.length);
    const queued = new Scope(this.#scope);
    if (scope) queued.defer(scope.defer(queued.end));
    const request = { answering, questions, answers, lookups, taken: 0, scope: queued };
    this.#enqueue(identity, request, Math.max(lookups, Math.ceil(bytes / LOOKUP_BYTES)));
    if (!this.#running) void this.#run();
    const reason = await new Promise((resolve) => queued.defer(resolve));
    if (reason !== ANSWERED) throw reason;
    return answers;
  }

  /** Rejects every request that waits. */
  close(): void {
    this.#scope.end(new OtError('CLOSED', 'the server is closing'));
  }

  #enqueue(identity: string, request: Request, load: number): void {
    const client = this.#clients.get(identity) ?? { requests: new Set(), load: 0 };
    this.#clients.set(identity, client);
    client.requests.add(request);
    client.load += load;
    this.#load += load;
    if (this.#load >= ENOUGH) this.#stopGathering?.();
    request.scope.defer(() => {
      client.requests.delete(request);
      client.load -= load;
      this.#load -= load;
      if (client.requests.size === 0) this.#clients.delete(identity);
    });
  }

  async #run(): Promise<void> {
    this.#running = true;
    // Requests that arrive in the same turn of the event loop share a pass.
    for (await nextTask(); this.#clients.size > 0; await nextTask()) {
      if (this.#crowded && this.#load < ENOUGH) await this.#gather();
      if (this.#clients.size > 0) await this.#pass();
    }
    this.#running = false;
  }

  async #gather(): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resume) => {
      this.#stopGathering = resume;
      timer = setTimeout(resume, GATHER_MS);
    });
    clearTimeout(timer);
    await nextTask();
  }

  async #pass(): Promise<void> {
    const answering = this.#next();
    const { lookups, requests } = this.#fill(answering);
    this.#crowded = requests.size >= CROWD;
    const start = performance.now();
    try {
      await answering.pass(lookups);
      this.#onPass?.(lookups.length, performance.now() - start);
      for (const request of requests) if (!isWaiting(request)) request.scope.end(ANSWERED);
    } catch (error) {
      for (const request of requests) request.scope.end(error);
    }
  }

  /** Tables take turns: of those that some request waits for, this is the one that was scanned longest ago. */
  #next(): Answering {
    const lastPassOf = ({ subject }: Answering): number => this.#lastPasses.get(subject) ?? 0;
    const next = [...this.#clients.values()]
      .flatMap(({ requests }) => Array.from(requests, ({ answering }) => answering))
      .reduce((oldest, answering) => (lastPassOf(answering) < lastPassOf(oldest) ? answering : oldest));
    this.#lastPasses.set(next.subject, ++this.#passes);
    return next;
  }

  /** Takes the lookups of a pass: one from each identity in turn, and within an identity, from each request in turn. */
  #fill({ subject, room }: Answering): { lookups: unknown[]; requests: Set<Request> } {
    const lookups: unknown[] = [];
    const requests = new Set<Request>();
    const turns = [...this.#clients].map(([identity, client]) => {
      return { identity, client, line: [...client.requests].filter(({ answering }) => answering.subject === subject) };
    });
    // The array grows while the loop runs, as each client that was served lines up again.
    for (const turn of turns) {
      if (lookups.length === room) break;
      const { identity, client, line } = turn;
      const request = line.shift();
      if (!request) continue;
      lookups.push(takeLookup(request));
      requests.add(request);
      if (isWaiting(request)) line.push(request);
      turns.push(turn);
      client.requests.delete(request);
      client.requests.add(request);
      this.#clients.delete(identity);
      this.#clients.set(identity, client);
    }
    return { lookups, requests };
  }
}
