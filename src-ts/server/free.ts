import type { IncomingMessage } from 'node:http';
import { MessageChannel, type MessagePort } from 'node:worker_threads';

let closedPort: MessagePort | undefined;

/** Whether anything, such as a monitoring agent, listens to a request's body or has wrapped its events. */
export const isWatched = (request: IncomingMessage): boolean =>
  ['data', 'readable'].some((event) => request.listenerCount(event) > 0) ||
  ['on', 'emit'].some((method) => Object.hasOwn(request, method));

/**
 * Frees a chunk's memory now, if it shares it with nothing else, and leaves the chunk empty. Node allocates each chunk
 * of a request anew, and the collector lets tens of megabytes pile up, so every chunk would land in cold memory.
 */
export function free({ buffer, length }: Uint8Array): void {
  if (buffer.byteLength !== length) return;
  if (!closedPort) {
    closedPort = new MessageChannel().port1;
    closedPort.close();
  }
  closedPort.postMessage(undefined, [buffer as ArrayBuffer]);
}
