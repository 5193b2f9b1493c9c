// How the command ends when something goes wrong: one line, and an exit code that a script can act on.
import { constants } from 'node:os';
import { CommanderError } from 'commander';
import { OtError, type OtErrorCode } from '../util/errors.js';
import { jsonLine, printable } from './terminal.js';

export const EXIT = { failure: 1, usage: 2, absent: 3, file: 4, unavailable: 5, refused: 6, untrusted: 7 } as const;

export const EXIT_HELP = `
Exit codes:
  0  done; also a server that was told to stop, and a command whose reader closed the pipe
  ${EXIT.failure}  any other failure, such as a port in use
  ${EXIT.usage}  wrong arguments or settings
  ${EXIT.absent}  a key has no record
  ${EXIT.file}  a file cannot be read or written, or makes no table
  ${EXIT.unavailable}  a server is unreachable, silent or busy, or its table changed; trying again may help
  ${EXIT.refused}  a server refused the request, or is not the one pinned
  ${EXIT.untrusted}  a server's answer failed a check
  128 + signal  interrupted`;

const STATUS: Record<OtErrorCode, number> = {
  UNREACHABLE: EXIT.unavailable,
  TIMEOUT: EXIT.unavailable,
  CLOSED: EXIT.unavailable,
  BUSY: EXIT.unavailable,
  TABLE_CHANGED: EXIT.unavailable,
  UNAUTHORIZED: EXIT.refused,
  ALLOWANCE: EXIT.refused,
  LIMIT: EXIT.refused,
  NOT_FOUND: EXIT.refused,
  VERSION: EXIT.refused,
  UNSUPPORTED: EXIT.refused,
  INTEGRITY: EXIT.untrusted,
  BAD_MESSAGE: EXIT.untrusted,
  PEER_CHEATED: EXIT.untrusted,
  BAD_TABLE: EXIT.untrusted,
};

/** An error with one of these codes is about a local file, unless it names a party. */
const FILE_CODES: OtErrorCode[] = ['NOT_FOUND', 'LIMIT', 'BAD_TABLE'];

/** The user asked for something that cannot be done. The library says the same with `TypeError` and `RangeError`. */
export class UsageError extends TypeError {}

class Interruption extends Error {
  readonly status: number;

  constructor(signal: NodeJS.Signals) {
    super('interrupted');
    this.status = 128 + constants.signals[signal];
  }
}

/** Runs work that must clean up if it is interrupted. A second SIGINT or SIGTERM ends the process at once. */
export async function interruptibly<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const stopListening = (): unknown => process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  function interrupt(signal: NodeJS.Signals): void {
    stopListening();
    controller.abort(new Interruption(signal));
  }
  // A terminal that closes may send SIGHUP twice, so this listener stays until the work has cleaned up.
  const hangUp = (): void => interrupt('SIGHUP');
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt).on('SIGHUP', hangUp);
  return work(controller.signal).finally(() => {
    stopListening();
    process.off('SIGHUP', hangUp);
  });
}

function statusOf(error: NodeJS.ErrnoException): number {
  if (error instanceof Interruption) return error.status;
  if (error instanceof TypeError || error instanceof RangeError) return EXIT.usage;
  if (!(error instanceof OtError)) return error.path === undefined ? EXIT.failure : EXIT.file;
  return !error.party && FILE_CODES.includes(error.code) ? EXIT.file : STATUS[error.code];
}

/** For a connection that failed, it ends with the system's reason. Other causes stay out, since they could quote a file. */
function messageOf(error: NodeJS.ErrnoException): string {
  if (error.code !== 'UNREACHABLE' && error.code !== 'CLOSED') return error.message;
  let root = error;
  while (root.cause instanceof Error) root = root.cause;
  // An error for several addresses has only a code.
  const why = (root.message || (root.code ?? '')).trim();
  return error.message.includes(why) ? error.message : `${error.message}: ${why}`;
}

/** Reports an error on standard error, and exits. */
export function fail(error: NodeJS.ErrnoException, json: boolean): void {
  // Commander has printed its own message, or the help.
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode && EXIT.usage;
    return;
  }
  // The reader closed the pipe on purpose, as "| head" does, so this is no failure.
  if (error.code === 'EPIPE' && error.syscall === 'write') process.exit(0);

  const message = messageOf(error);
  const status = statusOf(error);
  const { code, party } = error instanceof OtError ? error : ({} as Partial<OtError>);
  const report = json ? jsonLine({ error: message, code, party, status }) : `error: ${printable(message)}`;
  process.stderr.write(`${report}\n`, () => process.exit(status));
}
