// node server.js [weight...]
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { webSocketChannel } from 'helix-ot/ot';
import { WebSocketServer } from 'ws';
import { answerInnerProduct, toVector } from './inner-product.js';

const given = process.argv.slice(2).map(Number);
const weights = toVector(given.length > 0 ? given : [12, -7, 30, 4]);

/** @param {string} name */
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));
const [script] = buildSync({ entryPoints: [beside('page.js')], bundle: true, format: 'esm', write: false }).outputFiles;
const files = new Map([
  ['/', ['text/html', readFileSync(beside('index.html'))]],
  ['/page.js', ['text/javascript', script.contents]],
]);

const server = createServer((request, response) => {
  const [type, body] = files.get(request.url ?? '') ?? ['text/plain'];
  response.writeHead(body ? 200 : 404, { 'content-type': `${type}; charset=utf-8` }).end(body);
});

// Any site that the user visits can open a WebSocket to this port, and each answer says something about the weights.
const origin = () => `http://127.0.0.1:${/** @type {import('node:net').AddressInfo} */ (server.address()).port}`;
/** @param {{ origin?: string }} client */
const verifyClient = (client) => client.origin === undefined || client.origin === origin();
new WebSocketServer({ server, verifyClient, maxPayload: 65_536 }).on('connection', (socket) => {
  const channel = webSocketChannel(socket);
  answerInnerProduct(channel, weights)
    .catch((error) => console.error(`A client got no answer: ${error.message}`))
    .finally(() => channel.close());
});

server.listen(0, '127.0.0.1', () => console.log(`Open ${origin()}/ and enter ${weights.length} numbers.`));
