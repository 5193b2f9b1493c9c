// A lone server can spoil chosen rows, so each lookup that it sees fail or succeed tells it a bit about the key. After
// the first failure nothing more is sent to it, by any receiver in this page or process.
import { socketUrl } from '../channel/socket.js';
import { OtError } from '../util/errors.js';
import type { Settings } from './method.js';

const distrusted = new Set<string>();

const originOf = (server: string | URL): string => socketUrl('sender', server).origin;

export function distrust(sender: string | URL): void {
  distrusted.add(originOf(sender));
}

/**
 * After `INTEGRITY` from a lone server, nothing more is sent to it from this page or process until this is called. Call
 * it on a person's decision and never automatically, since each further failure can tell the server more about a key.
 */
export function trustAgain(sender: string | URL): void {
  distrusted.delete(originOf(sender));
}

/** @throws {@link OtError} `INTEGRITY`, the same for the call that failed as for any other. */
export function checkTrusted({ sender, helper = sender }: Settings): void {
  if (distrusted.size === 0 || ![sender, helper].some((server) => distrusted.has(originOf(server)))) return;
  const message = 'this server gave a false answer, so nothing more is sent to it until trustAgain is called';
  throw new OtError('INTEGRITY', message, 'sender');
}
