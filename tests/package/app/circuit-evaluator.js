// The other end of circuit-garbler.js, in a page.
import { Circuit, Party } from 'helix-ot/2pc';
import { webSocketChannel } from 'helix-ot/ot';

export async function evaluate({ url, text, input }) {
  const circuit = Circuit.parse(text);
  const party = await Party.setup(webSocketChannel(new WebSocket(url)), { party: 1 });
  const [output] = await party.run(circuit, [undefined, BigInt(input)], { outputsTo: [1] });
  party.close();
  return { backend: party.backend, output: output.toString(16) };
}
