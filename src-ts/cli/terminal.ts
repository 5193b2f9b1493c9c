// The command's output, as text that is safe for a terminal or as JSON.
import { printable } from '../util/printable.js';

export { printable };

export const jsonLine = (value: unknown): string => printable(JSON.stringify(value));

/** Writes to standard output. It rejects if the pipe is closed or the disk is full. */
export const write = (data: string | Uint8Array): Promise<void> =>
  new Promise((resolve, reject) => process.stdout.write(data, (error) => (error ? reject(error) : resolve())));

/** Prints a command's result: one line of JSON, or lines for people. */
export const report = (json: boolean | undefined, result: object, lines: string[]): Promise<void> =>
  write(`${json ? jsonLine(result) : lines.map(printable).join('\n')}\n`);

export function printWarnings(warnings: string[]): void {
  for (const warning of warnings) process.stderr.write(`warning: ${printable(warning)}\n`);
}

/** The last part of a command's help. */
export const examples = (...lines: string[]): string => `\nExamples:\n${lines.map((line) => `  $ ${line}`).join('\n')}`;
