// What `#websocket` resolves to under Node, which before version 22 has no WebSocket of its own.
import '../ws-in-next.js';
import NodeWebSocket, { type ClientOptions } from 'ws';

/** A server that never answers a close must not keep the process alive. */
const OPTIONS = { perMessageDeflate: false, maxPayload: 65_536, closeTimeout: 1000 } as ClientOptions;

export const openWebSocket = (url: URL): WebSocket => new NodeWebSocket(url, OPTIONS) as unknown as WebSocket;
