// Secrets come only from files and the environment, because every user of the machine can see a process's arguments.
import { readText } from '../files/disk.js';
import { UsageError } from './failure.js';

/**
 * The file's text, else the variable's, without the space around it. An empty one is refused: taking it for "none" would
 * turn a guard off when a deployment fails to fill it in.
 */
export async function readSecret(file: string | undefined, variable: string): Promise<string | undefined> {
  const secret = (file === undefined ? process.env[variable] : await readText(file))?.trim();
  if (secret === '') throw new UsageError(`${file ?? variable} is empty`);
  return secret;
}

/** The same for what can be rotated: each line is one value. */
export const readSecrets = async (file: string | undefined, variable: string): Promise<string[] | undefined> =>
  (await readSecret(file, variable))?.split(/\s*\n\s*/);
