// A TCP proxy on loopback that can be slow, stop, or lose its connections without a word.
import { once } from 'node:events';
import net from 'node:net';
import { closing } from './servers.js';

const TICK_MS = 10;
const SLICE_BYTES = 16_384;

/**
 * `up` and `down` are bytes a second, towards the server and back, which all connections share in turn.
 * `onData(chunk, connection)` sees what travels up, and may return false to drop it.
 */
export async function tcpProxy(target, { up = Infinity, down = Infinity, onData } = {}) {
  const connections = [];
  const lanes = [up, down].map((rate) => ({ rate, flows: [], budget: 0 }));
  let [paused, tickedAt] = [false, performance.now()];

  function pump({ flows, ...lane }, index) {
    for (let idle = 0; idle < flows.length && (lane.rate === Infinity || lanes[index].budget > 0); ) {
      const flow = flows.shift();
      flows.push(flow);
      const { from, to, connection } = flow;
      const chunk = !paused && !connection.lost && from.read(Math.min(from.readableLength, SLICE_BYTES) || undefined);
      idle = chunk ? 0 : idle + 1;
      if (!chunk || (index === 0 && onData?.(chunk, connection) === false)) continue;
      lanes[index].budget -= chunk.length;
      to.write(chunk);
    }
  }
  const timer = setInterval(() => {
    const seconds = (performance.now() - tickedAt) / 1000;
    tickedAt += 1000 * seconds;
    for (const lane of lanes) lane.budget = Math.min(lane.budget, 0) + lane.rate * seconds;
    lanes.forEach(pump);
  }, TICK_MS);

  const server = net.createServer((near) => {
    const far = net.connect(new URL(target).port, '127.0.0.1');
    const connection = { near, far, cut: () => [near, far].map((socket) => socket.destroy()) };
    connections.push(connection);
    [near, far].forEach((from, index) => {
      const to = index === 0 ? far : near;
      lanes[index].flows.push({ from, to, connection });
      from.on('readable', () => pump(lanes[index], index));
      from.on('error', () => connection.lost || to.destroy());
      from.on('end', () => connection.lost || to.end());
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return closing({
    url: `ws://127.0.0.1:${server.address().port}`,
    connections,
    /** Carries nothing, on old connections or new, as a stopped process would. */
    pause(value = true) {
      paused = value;
    },
    /** The connections that are open now carry nothing more, and never close. New ones work. */
    lose() {
      for (const connection of connections) connection.lost = true;
    },
    close() {
      clearInterval(timer);
      server.close();
      for (const { cut } of connections) cut();
    },
  });
}
