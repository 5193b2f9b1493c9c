// The command's output, as text that is safe for a terminal or as JSON.

/** Control characters, line separators, and the marks that reorder text. A tab is harmless, and stays. */
const UNSAFE = /(?!\t)[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Escapes what a terminal would obey. The escapes are JSON's, so a line of JSON keeps its meaning. */
export const printable = (text: string): string =>
  text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);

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
