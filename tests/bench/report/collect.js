// Gathers a module's cells as they are measured. If one crashes or stalls, the rest go on in a new process.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { callIsolated } from '../isolate.js';
import { withSender } from './cells/sender.js';

const CELL_LIMIT_MS = 90_000;
const LONG_CELL_LIMIT_MS = 600_000;

/** Resolves with `figures`, by key: a number, 'left out' or 'failed'. `errors` says why each cell failed. */
export async function collectCells(
  runtime,
  url,
  settings,
  limitMs = settings.long ? LONG_CELL_LIMIT_MS : CELL_LIMIT_MS,
) {
  const { cells, needsSender } = await import(url);
  const list = cells(settings);
  const [figures, errors] = [{}, []];
  let next = 0;
  let watchdog;

  function record({ values, error }) {
    const { keys } = list[next++];
    if (error) errors.push(`${keys[0]}: ${error}`);
    for (const [i, key] of keys.entries()) figures[key] = error ? 'failed' : (values?.[i] ?? 'left out');
  }

  const server = createServer(async (request, response) => {
    const outcome = await json(request).catch(() => undefined);
    if (outcome?.index === next) record(outcome);
    watchdog.refresh();
    // A cell can block its thread for longer than an idle connection is kept.
    response.writeHead(204, { 'access-control-allow-origin': '*', connection: 'close' }).end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const collector = `http://127.0.0.1:${server.address().port}/`;

  async function attempt(sender) {
    const stall = new AbortController();
    watchdog = setTimeout(() => stall.abort(), limitMs);
    const argument = { ...settings, sender, collector, first: next };
    try {
      await callIsolated(runtime, url, { name: 'default', argument, signal: stall.signal });
    } catch (error) {
      if (next < list.length) record({ error: stall.signal.aborted ? `no result in ${limitMs} ms` : error.message });
    } finally {
      clearTimeout(watchdog);
    }
  }

  try {
    while (next < list.length) await (needsSender ? withSender(attempt) : attempt());
  } finally {
    server.closeAllConnections();
    server.close();
  }
  return { figures, errors };
}
