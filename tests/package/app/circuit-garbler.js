// Garbles the circuit in a file for each WebSocket, with its input from the command line and the output for the peer.
import { readFileSync } from 'node:fs';
import { Circuit, Party } from 'helix-ot/2pc';
import { webSocketChannel } from 'helix-ot/ot';
import { WebSocketServer } from 'ws';

const [file, input] = process.argv.slice(2);
const circuit = Circuit.parse(readFileSync(file, 'utf8'));
const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
server.on('listening', () => console.log(`ws://127.0.0.1:${server.address().port}`));
server.on('connection', async (socket) => {
  const party = await Party.setup(webSocketChannel(socket), { party: 0 });
  if (['wasm-simd', 'js'].includes(party.backend)) throw new Error('the garbler is not native');
  await party.run(circuit, [BigInt(input), undefined], { outputsTo: [1] });
  party.close();
});
