import type { Writable } from 'node:stream';
import { type Logger, type LoggerOptions, pino } from 'pino';
import { printable } from '../util/printable.js';

const MAX_UNREAD_BYTES = 2 ** 20;

/**
 * A logger whose memory is bounded. Node queues whatever a pipe's reader has not taken, so this drops lines while the
 * reader is far behind, and logs their number once it has caught up.
 */
export function boundedLogger(options: LoggerOptions, stream: Writable = process.stderr): Logger {
  let dropped = 0;
  function reportDropped(): void {
    const lines = dropped;
    dropped = 0;
    logger.error({ lines }, 'log lines were dropped, because they were not being read');
  }
  const logger = pino(options, {
    write(line) {
      if (stream.writableLength < MAX_UNREAD_BYTES) stream.write(`${printable(line.trimEnd())}\n`);
      else if (dropped++ === 0) stream.once('drain', reportDropped);
    },
  });
  return logger;
}

const escaped = (text: unknown): unknown => (typeof text === 'string' ? printable(text) : text);

/** The logger to use, given the operator's or none. Theirs escapes nothing itself, and these fields can quote a file. */
export const loggerOf = (given: Logger | undefined, role: string): Logger =>
  given?.child({ role }, { serializers: { table: escaped, reason: escaped } }) ??
  boundedLogger({ level: 'warn' }).child({ role });
