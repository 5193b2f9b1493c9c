// Secrets come only from files and the environment, because every user of the machine can see a process's arguments.
import { readFile } from 'node:fs/promises';
import { onFile } from '../files/disk.js';
import { UsageError } from './failure.js';

export const readText = (file: string): Promise<string> =>
  onFile(file, async () => new TextDecoder().decode(await readFile(file)));

/**
 * The file's text, else the variable's, without the space around it. An empty one is refused: taking it for "none" would
 * turn a guard off when a deployment fails to fill it in.
 */
export async function readSecret(file: string | undefined, variable: string): Promise<string | undefined> {
  const secret = (file === undefined ? process.env[variable] : await readText(file))?.trim();
  if (secret === '') throw new UsageError(`${file ?? variable} is empty`);
  return secret;
}
