// What the OPRF's two services do alike with a socket.
import { createHmac } from 'node:crypto';
import type { Logger } from 'pino';
import type { WebSocket } from 'ws';
import type { Channel } from '../../channel/channel.js';
import { limitUnread } from '../../prf/oprf/unread.js';
import { acceptedChannel } from '../../server/accepted-socket.js';
import { OtError } from '../../util/errors.js';

export const CHALLENGE_BYTES = 32;

/** An honest peer waits for an answer after a few messages. */
const MAX_UNREAD_MESSAGES = 8;

/** A socket as a channel. A peer that sends on without waiting for answers is cut. */
export function boundedChannel(socket: WebSocket, timeoutMs: number): Channel {
  const channel = acceptedChannel(socket, timeoutMs);
  return limitUnread(channel, MAX_UNREAD_MESSAGES, () => {
    channel.close();
    socket.terminate();
  });
}

/** How the sender shows the helper that it holds their secret. */
export const proofOf = (secret: string, challenge: Uint8Array): Uint8Array =>
  createHmac('sha256', secret).update('oprf1/sender').update(challenge).digest();

export function logFailure(logger: Logger, error: unknown): void {
  if (error instanceof OtError) logger.info({ outcome: error.code, reason: error.message }, 'oprf');
  else if (error !== undefined) logger.error({ err: error }, 'internal error');
}
