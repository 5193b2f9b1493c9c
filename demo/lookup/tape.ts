// What `onMessage` shows of a lookup. docs/protocol.md defines the messages.

export type Server = 'sender' | 'helper';
export type Direction = 'sent' | 'received';

/** By a message's first byte. */
const TYPES = 'hello error ready table ticket held request dealing progress dealt data credit release'.split(' ');
const HEADER_BYTES = 5;
const SAMPLE_BYTES = 32;

/** All the messages of one type that went one way on one link. An upload has thousands. */
export interface Run {
  server: Server;
  direction: Direction;
  type: string;
  count: number;
  bytes: number;
  /** The start of the first, after its header. */
  sample: Uint8Array;
  firstMs: number;
  lastMs: number;
}

export interface Trace {
  runs: Run[];
  ms: number;
}

export class Tape {
  #runs = new Map<string, Run>();

  readonly onMessage = (server: Server, direction: Direction, message: Uint8Array): void => {
    const [type, now] = [TYPES[message[0]], performance.now()];
    const key = `${server} ${direction} ${type}`;
    let run = this.#runs.get(key);
    if (!run) {
      const sample = message.slice(HEADER_BYTES, HEADER_BYTES + SAMPLE_BYTES);
      run = { server, direction, type, count: 0, bytes: 0, sample, firstMs: now, lastMs: now };
      this.#runs.set(key, run);
    }
    run.count++;
    run.bytes += message.length;
    run.lastMs = now;
  };

  /** Runs some work, one at a time, and returns what travelled meanwhile. */
  async record<T>(work: () => Promise<T>): Promise<[T, Trace]> {
    this.#runs.clear();
    const start = performance.now();
    const result = await work();
    return [result, { runs: [...this.#runs.values()], ms: performance.now() - start }];
  }
}
