// [PORT=N] node server.js [weight...]
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { webSocketChannel } from 'helix-ot/ot';
import { WebSocketServer } from 'ws';
import { answerInnerProduct, toVector } from './inner-product.js';

/** @param {string} name */
const beside = (name) => fileURLToPath(new URL(name, import.meta.url));

async function main() {
  const given = process.argv.slice(2).map(Number);
  const weights = toVector(given.length > 0 ? given : [12, -7, 30, 4]);

  const bundle = buildSync({ entryPoints: [beside('page.js')], bundle: true, format: 'esm', write: false });
  const files = new Map([
    ['/', ['text/html', readFileSync(beside('index.html'))]],
    ['/page.js', ['text/javascript', bundle.outputFiles[0].contents]],
  ]);
  const server = createServer(({ url = '' }, response) => {
    const [type, body] = files.get(url.split('?')[0]) ?? ['text/plain'];
    response.writeHead(body ? 200 : 404, { 'content-type': `${type}; charset=utf-8` }).end(body);
  });
  await once(server.listen(Number(process.env.PORT ?? 0), '127.0.0.1'), 'listening');
  const { port } = /** @type {import('node:net').AddressInfo} */ (server.address());

  // Any site that the user visits can open a WebSocket to this port, and each answer says something about the weights.
  const origins = [`http://127.0.0.1:${port}`, `http://localhost:${port}`];
  /** @param {{ origin?: string }} client */
  const verifyClient = ({ origin }) => origin === undefined || origins.includes(origin);
  new WebSocketServer({ server, verifyClient, maxPayload: 65_536 }).on('connection', (socket) => {
    const channel = webSocketChannel(socket);
    answerInnerProduct(channel, weights)
      .catch((error) => console.error(`A client got no answer: ${error.message}`))
      .finally(() => channel.close());
  });
  console.log(`Open ${origins[0]}/ and enter ${weights.length} numbers.`);
}

main().catch((error) => {
  console.error(`error: ${error.message}`);
  process.exit(1);
});
