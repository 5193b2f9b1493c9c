// How a call is cut into batches, and the fixed order in which both parties overlap them.
import type { Party, Range } from './party.js';

/** The most batches that wait for one round trip. */
export const WINDOW = 16;
/** A batch of the sender's masked messages is cut to about this size. */
const ANSWER_BYTES = 2 ** 20;

/** One batch of a call. */
export interface Span extends Range {
  /** Whether the sender answers the batch with masked messages. */
  answered: boolean;
  /** Whether the receiver gave choices. A sender knows this only where its source draws them. */
  chosen: boolean;
  /** Whether the call has a batch one window earlier. */
  follows: boolean;
  /** Whether the call has a batch one window later. */
  leads: boolean;
}

/** A batch yields this where it would wait for a round trip. It resumes once a window of later batches has started. */
export const AFTER_WINDOW = 'window' as const;
/**
 * A batch yields this before an exchange of messages that no other may cross. It resumes once all earlier ones are done,
 * so they must be at their last wait.
 */
export const AFTER_EARLIER = 'earlier' as const;

/** The work on one batch. */
export type Batched<T> = AsyncGenerator<typeof AFTER_WINDOW | typeof AFTER_EARLIER, T>;

const clamp = (value: number, most: number): number => Math.max(1, Math.min(Math.floor(value), most));

/**
 * Starts a batch at each step, after resuming those that are due, and yields their results in order. Nothing depends on
 * timing, so each party knows which message comes next.
 * `answerBytes` is what the sender's answer takes for each OT, if there is one.
 */
export async function* pipeline<T>(
  { session, scheme }: Party,
  { count, answerBytes = 0, chosen = false }: { count: number; answerBytes?: number; chosen?: boolean },
  start: (span: Span) => Batched<T>,
): AsyncGenerator<T, void> {
  const rows = clamp(ANSWER_BYTES / answerBytes, scheme.batchRows);
  const window = clamp((WINDOW * ANSWER_BYTES) / (rows * answerBytes), WINDOW);
  const batches = Math.ceil(count / rows);
  const waiting: { batch: Batched<T>; due: number }[] = [];

  for (let step = 0; step < batches || waiting.length > 0; step++) {
    const ready: Batched<T>[] = [];
    while (waiting[0]?.due === step) ready.push(waiting.splice(0, 1)[0].batch);
    if (step < batches) {
      const place = { answered: answerBytes > 0, chosen, follows: step >= window, leads: step + window < batches };
      ready.push(start({ first: step * rows, count: Math.min(rows, count - step * rows), ...place }));
    }
    for (let batch = ready.shift(); batch; batch = ready.shift()) {
      if (batches > 1) await session.rest();
      const outcome = await batch.next();
      if (outcome.done) yield outcome.value;
      else if (outcome.value === AFTER_WINDOW) waiting.push({ batch, due: step + window });
      else ready.unshift(...waiting.splice(0).map((earlier) => earlier.batch), batch);
    }
  }
}
