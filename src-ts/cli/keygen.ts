import { open, rm } from 'node:fs/promises';
import type { Command } from 'commander';
import { flush } from '../files/atomic.js';
import { onFile, readText } from '../files/disk.js';
import { generatePrfKey } from '../prf/key.js';
import { toHex } from '../util/bytes.js';
import { formatOprfKey, readOprfKey } from './oprf.js';
import { examples, report } from './terminal.js';

interface KeygenFlags {
  show?: boolean;
  oprf?: boolean;
  json?: boolean;
}

/** Fails if anything is at the path, a dangling link included. */
async function writeNew(path: string, text: string): Promise<void> {
  const file = await open(path, 'wx', 0o600);
  try {
    await file.writeFile(text);
    await flush(file);
  } catch (error) {
    await rm(path);
    throw error;
  } finally {
    await file.close();
  }
}

async function keygen(file: string, { show, oprf, json }: KeygenFlags): Promise<void> {
  const save = async (text: string): Promise<unknown> => show || onFile(file, () => writeNew(file, `${text}\n`));
  if (oprf) {
    const key = show ? await readOprfKey(file) : generatePrfKey();
    await save(formatOprfKey(key));
    return report(json, { file, id: toHex(key.id) }, [toHex(key.id)]);
  }
  const { generateKey, loadKeys } = await import('../server/keys.js');
  const key = show ? (await readText(file)).trim().split(/\s/)[0] : (await generateKey()).key;
  const { fingerprint } = await loadKeys([key]);
  await save(key);
  return report(json, { file, fingerprint }, [fingerprint]);
}

export function addKeygen(program: Command): void {
  program
    .command('keygen')
    .summary('make a key for sealed links')
    .description("Write a new key for a server's --key-file, and print the fingerprint that receivers pin.")
    .argument('<file>', 'only its owner may read it, and a file that is there is never replaced')
    .option('--show', 'print the fingerprint of the first key in the file, and write nothing')
    .option('--oprf', "a key for the sender's experimental --oprf instead; its public id is printed")
    .option('--json', 'print one line of JSON')
    .addHelpText('after', examples('helix-ot keygen sender.key', 'helix-ot keygen sender.key --show'))
    .action(keygen);
}
