// One party of a network benchmark, in a process of its own. `startParty` forks this file.
import { fork } from 'node:child_process';
import { randomFillSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { fileURLToPath } from 'node:url';
import { readU32 } from '../../dist/util/bytes.js';

const secret = 'a secret that only the benchmarks share';

/** Row i starts with i, so that a benchmark can check what it fetched. */
function numberedRows(rows, rowBytes) {
  const bytes = Buffer.alloc(rows * rowBytes, 0x5a);
  for (let i = 0; i < rows; i++) bytes.writeUInt32LE(i, i * rowBytes);
  return bytes;
}

export const peakBytes = () => 1024 * process.resourceUsage().maxRSS;

const residentBytes = () => process.memoryUsage.rss();

export const cpuMs = () => (process.cpuUsage().user + process.cpuUsage().system) / 1000;

export function checkRow(record, index) {
  if (readU32(record, 0) !== index) throw new Error('a wrong row came back');
}

const ROLES = {
  async helper(options) {
    const { startHelper } = await import('helix-ot/server');
    return { url: (await startHelper({ secret, ...options })).url };
  },

  async sender({ rows, rowBytes = 16, ...options }) {
    const { startSender, Table } = await import('helix-ot/server');
    const tables = { rows: await Table.fromRows(numberedRows(rows, rowBytes), rowBytes) };
    return { url: (await startSender({ secret, tables, ...options })).url };
  },

  /** Serves the dictionary, a replica of that many `keys`, or one that was `published`. */
  async replicaSender({ keys, isPublic, published, file: { path, ...reading } = {}, ...options }) {
    const { startSender, Replica } = await import('helix-ot/server');
    const { largeEntries } = await import('./large-replica.js');
    const { readWordNet } = await import('../../dist/cli/demo/wordnet.js');
    const large = await (published
      ? Replica.follow(published)
      : path
        ? Replica.fromFile(path, reading)
        : Replica.fromEntries(keys ? largeEntries(keys) : (await readWordNet()).words, {
            ignoreCase: !keys,
            public: isPublic,
          }));
    return { url: (await startSender({ secret, tables: { large }, ...options })).url };
  },

  async documentSender({ longest, ...options }) {
    const { startSender, Replica } = await import('helix-ot/server');
    const { documentLengths } = await import('./large-replica.js');
    const documents = await Replica.fromEntries(
      documentLengths(longest).map((bytes, i) => [`${i}`, Buffer.alloc(bytes, i)]),
    );
    return {
      url: (await startSender({ secret, tables: { documents }, ...options })).url,
      replicaBytes: () => documents.bytes,
    };
  },

  async publisher(options) {
    const publisher = await (await import('helix-ot/server')).Publisher.open(options);
    return { update: async (changes) => (await publisher.update(changes)).version };
  },

  async worker(options) {
    const worker = await (await import('helix-ot/server')).startWorker(options);
    return { bytes: () => worker.bytes };
  },

  /** The far end of the baselines: discards HTTP bodies, and echoes WebSocket messages. */
  async bareServer() {
    const { WebSocketServer } = await import('ws');
    const server = createServer((body, response) => body.resume().on('end', () => response.end()));
    new WebSocketServer({ server }).on('connection', (socket) => socket.on('message', (data) => socket.send(data)));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return { url: `ws://127.0.0.1:${server.address().port}` };
  },

  /** Streams one buffer again and again, which is the least work that a sender could do. */
  bareClient({ url }) {
    const chunk = randomFillSync(Buffer.alloc(2 ** 18));
    async function stream(bytes) {
      const upload = request(url.replace('ws', 'http'), { method: 'PUT', headers: { 'content-length': bytes } });
      for (let left = bytes; left > 0; left -= chunk.length) {
        if (!upload.write(chunk.subarray(0, left))) await once(upload, 'drain');
      }
      const [response] = await once(upload.end(), 'response');
      await once(response.resume(), 'end');
    }
    return { stream };
  },

  async receiver(options) {
    const { connect } = await import('helix-ot');
    const receiver = await connect(options);
    const moved = () => receiver.stats.bytesSent + receiver.stats.bytesReceived;
    async function lookUp(key) {
      const [before, since] = [moved(), performance.now()];
      const length = (await receiver.lookup(key))?.length;
      return { length, bytes: moved() - before, ms: performance.now() - since };
    }
    return { get: async (index) => checkRow(await receiver.get(index), index), lookUp };
  },
};

/** Resolves with the party's `url`, `call(method, argument)`, and `close()`. Every party has `peakBytes`, `residentBytes` and `cpuMs`. */
export async function startParty(role, options = {}) {
  const child = fork(fileURLToPath(import.meta.url), [role, JSON.stringify(options)]);
  const exit = once(child, 'exit');
  const reply = async () => {
    const died = exit.then(() => Promise.reject(new Error(`the ${role} exited`)));
    return (await Promise.race([once(child, 'message'), died]))[0].value;
  };
  return {
    url: await reply(),
    call: (method, argument) => child.send({ method, argument }) && reply(),
    close: () => child.kill() && exit,
  };
}

/** Runs `work(start)`, and stops every party that it starts. */
export async function withParties(work) {
  const parties = [];
  try {
    return await work(async (role, options) => parties[parties.push(await startParty(role, options)) - 1]);
  } finally {
    await Promise.all(parties.map((party) => party.close()));
  }
}

/** A helper and a sender. `urls` is ready for `connect`. */
export async function startServers(start, options) {
  const helper = await start('helper');
  const sender = await start('sender', { helper: helper.url, ...options });
  return { sender, helper, urls: { sender: sender.url, helper: helper.url } };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const party = { peakBytes, residentBytes, cpuMs, ...(await ROLES[process.argv[2]](JSON.parse(process.argv[3]))) };
  process.on('message', async ({ method, argument }) => process.send({ value: await party[method](argument) }));
  process.on('disconnect', () => process.exit());
  process.send({ value: party.url });
}
