// Set-up, and what all the phases share: the link, the OTs, the counters, and the secrets that are wiped at the end.
// docs/spec/circuits.md has the protocol. Party 0, or G, garbles, and party 1, or E, evaluates.
import { type Channel, checkChannel } from '../channel/channel.js';
import { type CircuitKernels, loadCircuitKernels } from '../kernels/generated/circuit.js';
import { type ExtensionKernels, loadExtensionKernels } from '../kernels/generated/extension.js';
import { BLOCK, DIGEST, items } from '../ot/party.js';
import { type ExtensionOptions, oneOfTwoScheme } from '../ot/scheme.js';
import { copyOptions } from '../ot/settings.js';
import { OtReceiver } from '../ot/transfer/receiver.js';
import { OtSender } from '../ot/transfer/sender.js';
import { onAbort } from '../util/abort.js';
import { checkSignal } from '../util/arguments.js';
import { concat, equalVartime, wipe } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import { checkOptions } from '../util/options.js';
import { fillRandom, randomBytes } from '../util/random.js';
import { Scope } from '../util/scope.js';
import { Semaphore } from '../util/semaphore.js';
import { type Field, xof } from '../util/xof.js';
import { Link } from './link.js';
import { BATCHES_AHEAD } from './sizes.js';

/** Both sides must pass the same `security`, `base`, `k`, `silent` and `context`. */
export type PartyOptions = Omit<ExtensionOptions, 'ids' | 'nonce' | 'variant' | 'hash'>;

export const PARTY_OPTIONS = 'security base k silent context backend signal timeoutMs startTimeoutMs';
export const NAMES = ['G', 'E'] as const;
const VERSION = 1;
/** An AND takes two tweaks, which stay below 2^48. */
const MAX_COUNT = 2 ** 47;

export const batchName = (batch: number): string => `batch ${batch % BATCHES_AHEAD}`;

/** Checks the options and copies them, so that the caller may reuse its own. */
export function checkedOptions(entry: string, options: PartyOptions): PartyOptions {
  checkOptions(entry, options, PARTY_OPTIONS);
  oneOfTwoScheme(entry, options);
  checkSignal(options.signal);
  return { ...options, context: copyOptions(options).context };
}

/** A kernel refuses only gates or turns that are out of range, and nothing may be sent from what it left. */
export function checkDone(status: number): void {
  if (status < 0) throw new RangeError('a kernel refused its gates or its turns');
}

const mismatch = (what: string): OtError => new OtError('UNSUPPORTED', what, 'peer');
const malformed = (): OtError => new OtError('BAD_MESSAGE', "the peer's first message is malformed", 'peer');

export class Session {
  readonly party: 0 | 1;
  readonly security: NonNullable<PartyOptions['security']>;
  readonly kernels: CircuitKernels;
  readonly link: Link;
  readonly delta: Uint8Array;
  /** It is empty until the parties have greeted each other. */
  sid: Uint8Array = new Uint8Array();
  /** A semi-honest session has only G's sender and E's receiver. */
  sender!: Promise<OtSender>;
  receiver!: Promise<OtReceiver>;
  readonly #life = new Scope();
  readonly #compare: ExtensionKernels['extCompare'];
  readonly #oneCall = new Semaphore(1);
  readonly #counts = { leaky: 0, batch: 0, and: 0, chunk: 0 };
  /** Each secret, with what unpins it if it is pinned. */
  readonly #secrets = new Map<Uint8Array, (() => void) | undefined>();
  /** The secrets that unpinning wipes. */
  readonly #scratch = new WeakSet<Uint8Array>();

  private constructor(
    channel: Channel,
    party: 0 | 1,
    options: PartyOptions,
    [kernels, extension]: [CircuitKernels, ExtensionKernels],
  ) {
    this.party = party;
    this.security = options.security ?? 'malicious';
    this.kernels = kernels;
    this.#compare = extension.extCompare;
    const batches = Array.from({ length: BATCHES_AHEAD }, (_, i) => batchName(i));
    this.link = new Link(channel, ['wires', 'gates', ...batches], options, this.#life);
    this.delta = fillRandom(this.secret(BLOCK));
    this.delta[0] = (this.delta[0] & ~3) | (party === 0 ? 3 : 1);
    this.#life.defer(() => this.release(...this.#secrets.keys()));
    this.#life.follow(options.signal);
  }

  /** @param options From {@link checkedOptions}. */
  static async setUp(channel: Channel, party: 0 | 1, options: PartyOptions): Promise<Session> {
    checkChannel(channel);
    const kernels = await Promise.all([loadCircuitKernels(options.backend), loadExtensionKernels(options.backend)]);
    options.signal?.throwIfAborted();
    const session = new Session(channel, party, options, kernels);
    await session.call(() => Promise.all([session.#greet(options), session.#setUpOts(options)]));
    return session;
  }

  /** Runs a call once those before it are done. Any failure, or an abort, ends the session. */
  async call<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const life = this.#life;
    signal?.throwIfAborted();
    try {
      life.check();
    } catch (cause) {
      throw new OtError('CLOSED', 'this party has been closed, or has failed', undefined, { retryable: false, cause });
    }
    const stopFollowing = signal && onAbort(signal, () => life.end(signal.reason));
    const finish = async (): Promise<T> => {
      try {
        const result = await life.race(work());
        await this.link.flush();
        return result;
      } catch (error) {
        life.end(error);
        throw error;
      }
    };
    const result = await this.#oneCall.run(finish, life).finally(stopFollowing);
    life.check();
    return result;
  }

  /**
   * Begins a call. Each term's name says what is wrong if the peer's differs.
   * @throws {@link OtError} `UNSUPPORTED` with that name.
   */
  agree(call: string, terms: Record<string, Field[]>): Promise<void> {
    const { digests, check } = this.#describe({ 'the two sides made different calls': [call], ...terms });
    return this.link.begin(digests, check);
  }

  hash(length: number, label: string, ...fields: Field[]): Uint8Array {
    return xof(this.kernels, length, `ot1/2pc-${label}`, this.sid, ...fields);
  }

  /** Compares in constant time, and wipes `expected`. */
  verify(expected: Uint8Array, received: Uint8Array, step: string): void {
    const status = this.#compare(expected, received, expected.length);
    wipe(expected);
    if (status < 0) throw new OtError('PEER_CHEATED', `the peer failed the ${step}`, 'peer');
  }

  /** Takes the next numbers of a kind, which nothing else in the session will have, and returns the first. */
  number(kind: 'leaky' | 'batch' | 'and' | 'chunk', count = 1): number {
    const first = this.#counts[kind];
    if (first + count >= MAX_COUNT) throw new OtError('LIMIT', 'this session has run all that it may: set up another');
    this.#counts[kind] += count;
    return first;
  }

  /** Zeros, which are wiped again by `release` or at the end of the session. */
  secret(length: number): Uint8Array {
    this.#life.check();
    const secret = new Uint8Array(length);
    this.#secrets.set(secret, undefined);
    return secret;
  }

  /** A secret that only kernels read and write, which spares WebAssembly from copying it. */
  scratch(length: number): Uint8Array {
    const secret = this.secret(length);
    this.#secrets.set(secret, this.kernels.pinScratch(secret));
    this.#scratch.add(secret);
    return secret;
  }

  /** Leaves a secret to the kernels alone, until `unpin` or `release`. */
  pin(secret: Uint8Array): void {
    this.#life.check();
    this.#secrets.set(secret, this.kernels.pin(secret));
  }

  unpin(secret: Uint8Array): void {
    this.#secrets.get(secret)?.();
  }

  release(...secrets: Uint8Array[]): void {
    for (const secret of secrets) {
      this.unpin(secret);
      if (!this.#scratch.delete(secret)) wipe(secret);
      this.#secrets.delete(secret);
    }
  }

  /** Lets other tasks run, if this thread has been held for a while. */
  async pause(): Promise<void> {
    await this.link.yieldIfDue();
    this.#life.check();
  }

  close(): void {
    this.#life.end(new OtError('CLOSED', 'this party has been closed', undefined, { retryable: false }));
  }

  /** A digest of each term, and the check of the peer's digests. */
  #describe(terms: Record<string, Field[]>) {
    const ours = Object.values(terms).map((fields, i) => this.hash(DIGEST, 'term', i, ...fields));
    const check = (theirs: Uint8Array): void => {
      for (const [first, fault] of Object.keys(terms).entries()) {
        const digest = items(theirs, { first, count: 1 }, DIGEST);
        if (digest.length === DIGEST && !equalVartime(ours[first], digest)) throw mismatch(fault);
      }
      if (theirs.length !== ours.length * DIGEST) throw malformed();
    };
    return { digests: concat(ours), check };
  }

  #greet(options: PartyOptions): Promise<void> {
    const { security, base, k, silent } = oneOfTwoScheme('Party.setup', options).settings;
    const settings = Object.entries({ security, base, k, silent, context: options.context ?? '' });
    const { digests, check } = this.#describe(
      Object.fromEntries(settings.map(([name, value]) => [`the two sides differ in the setting "${name}"`, [value]])),
    );
    const nonce = randomBytes(DIGEST);
    return this.link.begin(concat([Uint8Array.of(VERSION, this.party), digests, nonce]), (theirs) => {
      const [version, party] = theirs;
      if (theirs.length > 0 && version !== VERSION) {
        const advice = `upgrade helix-ot ${version < VERSION ? 'at the peer' : 'on this side'}`;
        throw new OtError(
          'VERSION',
          `the peer speaks protocol ${version}, and this side ${VERSION}: ${advice}`,
          'peer',
        );
      }
      if (party === this.party) throw mismatch(`both sides are party ${party}`);
      if (party !== 1 - this.party) throw malformed();
      check(theirs.subarray(2, -DIGEST));
      const nonces = party === 1 ? [nonce, theirs.subarray(-DIGEST)] : [theirs.subarray(-DIGEST), nonce];
      this.sid = xof(this.kernels, DIGEST, 'ot1/2pc-sid', security, ...nonces);
    });
  }

  #setUpOts(options: PartyOptions): Promise<unknown> {
    const closing = new AbortController();
    this.#life.defer((reason) => closing.abort(reason));
    const common = { ...options, signal: closing.signal, startTimeoutMs: undefined };
    // Without the names, the peer could join this party's sender to its own receiver.
    const [own, other] = [NAMES[this.party], NAMES[1 - this.party]];
    const both = this.security === 'malicious';
    if (both || this.party === 0) {
      const settings = { ...common, ids: { sender: own, receiver: other }, delta: this.delta };
      this.sender = this.link.watch(OtSender.setup(this.link.open(`ot ${own}`), settings));
    }
    if (both || this.party === 1) {
      const settings = { ...common, ids: { sender: other, receiver: own } };
      this.receiver = OtReceiver.setup(this.link.open(`ot ${other}`), settings);
    }
    // The sender is ready one trip later than the receiver, whose first OTs can share that trip.
    return this.receiver ?? this.sender;
  }
}
