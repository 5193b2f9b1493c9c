// How a call is cut into batches, and the fixed order in which both parties overlap them.
import { concat, equalVartime, littleEndian } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { Session } from './session.js';

/** The most batches that wait for one round trip. */
export const WINDOW = 16;
/** What a batch of masked messages aims for, and so a window of them. */
const ANSWER_BYTES = 2 ** 20;

const KINDS = ['random', 'correlated', 'precomputed', 'chosen-message', 'chosen-offset'] as const;

export interface Call {
  kind: (typeof KINDS)[number];
  count: number;
  /** Where the sender answers each OT with masked messages: how many, and of what length. */
  answer?: { runs: number; length: number };
}

/** One batch: the OTs from `first` on. */
export interface Span {
  first: number;
  count: number;
  /** Whether the sender answers the batch. */
  answered: boolean;
  /** Whether there is a batch one window earlier, and one a window later. */
  follows: boolean;
  leads: boolean;
}

/** The work on one batch. It yields wherever it would otherwise wait for a round trip. */
export type Batched<T> = AsyncGenerator<void, T>;

const clamp = (value: number, most: number): number => Math.max(1, Math.min(Math.floor(value), most));

/**
 * Starts a batch at each step, after resuming those that yielded a window of steps before. Nothing depends on timing,
 * so each party knows which message comes next.
 */
export async function* pipeline<T>(
  session: Session,
  { count, answer }: Call,
  batchRows: number,
  start: (span: Span) => Batched<T>,
): AsyncGenerator<T, void> {
  const bytesEach = answer ? answer.runs * Math.max(16, answer.length) : 0;
  const rows = clamp(ANSWER_BYTES / bytesEach, batchRows);
  const window = clamp((WINDOW * ANSWER_BYTES) / (rows * bytesEach), WINDOW);
  const batches = Math.ceil(count / rows);
  const waiting: Batched<T>[][] = Array.from({ length: window }, () => []);
  for (let step = 0, finished = 0; finished < batches; step++) {
    const due = waiting[step % window].splice(0);
    if (step < batches) {
      const place = { answered: answer !== undefined, follows: step >= window, leads: step + window < batches };
      due.push(start({ first: step * rows, count: Math.min(rows, count - step * rows), ...place }));
    }
    for (const batch of due) {
      if (batches > 1) await session.rest();
      const outcome = await batch.next();
      if (outcome.done) {
        finished++;
        yield outcome.value;
      } else waiting[step % window].push(batch);
    }
  }
}

/** What the receiver says as a call starts, field by field, under the names that users know. */
const describe = ({ kind, count, answer }: Call): Record<string, Uint8Array> => ({
  kind: Uint8Array.of(KINDS.indexOf(kind)),
  count: littleEndian(count, 8),
  length: littleEndian(answer?.length ?? 0, 4),
});

export function announce(session: Session, call: Call): void {
  const fields = concat(Object.values(describe(call)));
  session.post(fields.length, (body) => body.set(fields));
}

/** @throws {@link OtError} `BAD_MESSAGE`, naming what differs, unless the receiver has made the same call. */
export async function expectCall(session: Session, call: Call): Promise<void> {
  const fields = describe(call);
  let rest = await session.receive(concat(Object.values(fields)).length);
  for (const [name, field] of Object.entries(fields)) {
    if (!equalVartime(field, rest.subarray(0, field.length))) {
      throw new OtError('BAD_MESSAGE', `this call for ${call.kind} OTs and the peer's differ in "${name}"`, 'peer');
    }
    rest = rest.subarray(field.length);
  }
}
