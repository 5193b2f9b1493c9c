// What `#websocket` resolves to outside Node.

export const openWebSocket = (url: URL): WebSocket => new WebSocket(url.href);
