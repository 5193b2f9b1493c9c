// A new table key goes into the senders' file first, and waits there until they can have it.
import { toHex } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import type { VoprfKey, VoprfServer } from '../../voprf/server.js';
import { isSalt } from '../store/version.js';
import type { PublishOptions } from './options.js';
import type { Standing } from './standing.js';
import type { State } from './state.js';

/** Resolves with the key that the next change of key will take, and with whether this call had to make it. */
export async function stageKey(
  state: State,
  { pointer, key: inService, doubt }: Standing,
  shown: string | undefined,
  voprf: VoprfServer,
): Promise<{ key: VoprfKey; isMade: boolean }> {
  if (!pointer && inService && !isSalt(inService)) return { key: inService, isMade: false };
  const waiting = state.findTableKey(state.waitingKey?.publicKey);
  // A key that waits in a backup may have been used and revoked since, unless the folder has stood still.
  const isUnused = waiting !== inService && (!doubt || state.waitingKey?.after === shown);
  if (waiting && isUnused) return { key: waiting, isMade: false };

  const key = voprf.generateKey();
  await state.setWaitingKey({ publicKey: toHex(key.publicKey), after: shown });
  await state.setTableKeys([...state.tableKeys, key]);
  return { key, isMade: true };
}

/** Resolves once a version may name the waiting key. A caller that asks for a new key, and gives no hook, says that it may. */
export async function handOver(tableKeyFile: string, { newKey, onNewKey }: PublishOptions): Promise<void> {
  if (onNewKey) return onNewKey(tableKeyFile);
  if (newKey) return;
  const why = 'the table was public, or a position may have had another record, so it needs a new table key first';
  const remedy = `copy ${tableKeyFile} to every sender and publish with the newKey option, or let the onNewKey option copy it`;
  throw new OtError('BAD_TABLE', `${why}: ${remedy}`);
}
