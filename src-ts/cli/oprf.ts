// The experimental OPRF, which a server offers only when its operator names it.
import { timingSafeEqual } from 'node:crypto';
import type { Command } from 'commander';
import type { Logger } from 'pino';
import { readText } from '../files/disk.js';
import { copyKey, type DarkMatterKey } from '../prf/key.js';
import { oprfSender } from '../prf/serve/services.js';
import type { Service } from '../server/service.js';
import { equalVartime, toHex } from '../util/bytes.js';
import { UsageError } from './failure.js';

export const OPRF_GROUP = 'The experimental OPRF (a client that cheats recovers its key in about ten queries):';

export interface OprfFlags {
  oprf?: string;
  oprfTrustedClients?: boolean;
  oprfHelperless?: boolean;
  oprfHelperKnowsKey?: boolean;
}

export function addOprfOptions(command: Command): Command {
  return command
    .optionsGroup(OPRF_GROUP)
    .option('--oprf <key-file>', 'offer it, under a key from "keygen --oprf"')
    .option('--oprf-trusted-clients', 'state that every client is trusted with its key, which --oprf requires')
    .option('--oprf-helperless', 'also serve clients that use no helper, at far more cost')
    .option('--oprf-helper-knows-key', 'give the helper the key, which halves a query');
}

export const formatOprfKey = ({ params, id, key }: DarkMatterKey): string =>
  JSON.stringify({ params, id: toHex(id), key: toHex(key) });

export async function readOprfKey(file: string): Promise<DarkMatterKey> {
  const text = await readText(file);
  try {
    const { params, id, key } = JSON.parse(text);
    return copyKey('a key file', { params, id: Buffer.from(id, 'hex'), key: Buffer.from(key, 'hex') });
  } catch {
    // A parser's own message would quote the key.
    throw new UsageError(`${file} is not a key from "helix-ot keygen --oprf"`);
  }
}

const isSameKey = (a: DarkMatterKey, b: DarkMatterKey): boolean =>
  a.params === b.params && equalVartime(a.id, b.id) && timingSafeEqual(a.key, b.key);

export interface OfferedOprf {
  service: Service;
  /** The id of the key that it starts with, in hex. */
  id: string;
  /** Changes to the key that is now in the file, if that is a different one. It logs its own failures. */
  reload(): Promise<void>;
}

export async function oprfOf(flags: OprfFlags, logger: Logger): Promise<OfferedOprf | undefined> {
  const {
    oprf: file,
    oprfTrustedClients: trustedClients,
    oprfHelperless: helperless,
    oprfHelperKnowsKey: helperKnowsKey,
  } = flags;
  if (file === undefined) {
    if (trustedClients || helperless || helperKnowsKey) throw new UsageError("the OPRF's other flags need --oprf");
    return undefined;
  }
  let current = await readOprfKey(file);
  if (!trustedClients) {
    throw new UsageError(
      "a client that cheats recovers the OPRF's key in about ten queries: " +
        'add --oprf-trusted-clients if you trust every client, and otherwise serve a replica',
    );
  }
  const service = oprfSender({ ...current, trustedClients, helperless, helperKnowsKey });
  return {
    service,
    id: toHex(current.id),
    async reload() {
      try {
        const next = await readOprfKey(file);
        if (isSameKey(next, current)) return;
        service.rotate(next);
        current = next;
        logger.info({ oprfId: toHex(next.id) }, 'rotated');
      } catch (error) {
        logger.error({ reason: (error as Error).message }, "reload failed; the OPRF's old key is still used");
      }
    },
  };
}
