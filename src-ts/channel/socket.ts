import { openWebSocket } from '#websocket';
import { isBytes } from '../util/arguments.js';
import { OtError, type Party } from '../util/errors.js';
import { Queue } from '../util/queue.js';
import type { Channel } from './channel.js';

/** Several times what an honest server's credit lets pile up. */
const MAX_UNSENT_BYTES = 2 ** 25;

/** Takes ws:, wss:, http: and https:. */
export function socketUrl(name: string, value: string | URL): URL {
  if (!/^(ws|http)s?:\/\/./i.test(`${value}`)) throw new TypeError(`${name} must be a ws: or wss: URL`);
  const url = new URL(`${value}`.replace(/^http/i, 'ws'));
  url.hash = '';
  return url;
}

/** The end of a URL's path, still encoded. It names a table, or else is where the server is mounted. */
export const lastSegmentOf = ({ pathname }: URL): string => /([^/]*)\/?$/.exec(pathname)?.[1] ?? '';

/** Some browsers give no reason when they block a socket, so the hint goes with every failure that it could explain. */
const mixedContentHint = ({ protocol }: URL): string =>
  protocol === 'ws:' && globalThis.origin?.startsWith('https:')
    ? '; browsers block ws: from an https: page as mixed content, so use wss:'
    : '';

/**
 * A WebSocket to a server, as a channel with one frame for each message. `opened` rejects with `UNREACHABLE` if the
 * socket closes first. The protocol on it bounds what is unsent and unread.
 */
export function dial(url: URL, party: Party): Channel & { opened: Promise<void> } {
  const unreachable = (cause?: unknown): OtError =>
    new OtError('UNREACHABLE', `cannot reach the ${party} at ${url.host}${mixedContentHint(url)}`, party, { cause });
  let socket: WebSocket;
  try {
    socket = openWebSocket(url);
  } catch (cause) {
    throw unreachable(cause);
  }
  // The default of `ws` already gives bytes, and spares a copy.
  if ((socket.binaryType as string) !== 'nodebuffer') socket.binaryType = 'arraybuffer';
  const inbox = new Queue<Uint8Array>();
  const opened = new Promise<void>((resolve, reject) => {
    const lose = (event: Event): void => {
      reject(unreachable((event as ErrorEvent).error));
      inbox.end(new OtError('CLOSED', `the link to the ${party} was lost`, party));
    };
    socket.addEventListener('open', () => resolve());
    socket.addEventListener('error', lose);
    socket.addEventListener('close', lose);
  });
  socket.addEventListener('message', ({ data }) => {
    if (typeof data === 'string') inbox.end(new OtError('BAD_MESSAGE', `the ${party} sent text`, party));
    else inbox.put(isBytes(data) ? data : new Uint8Array(data));
  });
  return {
    opened,
    send(message) {
      if (socket.readyState !== 1) return;
      if (socket.bufferedAmount > MAX_UNSENT_BYTES) {
        throw new OtError('BAD_MESSAGE', `the ${party} gave credit for bytes that it has not read`, party);
      }
      socket.send(message as Uint8Array<ArrayBuffer>);
    },
    receive: (signal) => inbox.take(signal),
    close() {
      inbox.end(new OtError('CLOSED', `the link to the ${party} is closed`, party));
      if (socket.readyState < 2) socket.close();
    },
  };
}
