import { connect } from 'helix-ot';
import { startHelper, startSender, Table } from 'helix-ot/server';
import { onTestFinished } from 'vitest';
import { seeded } from './bytes.js';

export const SECRET = 'a secret that only the tests share';

/** Closes a server, proxy or receiver when the test ends. */
export function closing(resource) {
  onTestFinished(() => resource.close());
  return resource;
}

/** A table of seeded rows, and `row(i)` to say what each should be. */
export async function rowTable(rows, rowBytes = 16, seed = 'rows') {
  const bytes = seeded(seed)(rows * rowBytes);
  return { table: await Table.fromRows(bytes, rowBytes), row: (i) => bytes.slice(i * rowBytes, (i + 1) * rowBytes) };
}

/**
 * A helper and a sender for one test, and `open(options)` to connect to them.
 * `between` may put a proxy on the link from the sender to the helper.
 */
export async function servers(table, { sender: senderOptions, helper: helperOptions, between } = {}) {
  const helper = closing(await startHelper({ secret: SECRET, ...helperOptions }));
  const proxy = between && (await between(helper.url));
  const sender = closing(
    await startSender({ secret: SECRET, tables: { main: table }, helper: (proxy ?? helper).url, ...senderOptions }),
  );
  const open = async (options) => closing(await connect({ sender: sender.url, helper: helper.url, ...options }));
  return { sender, helper, proxy, open };
}

/** One unlabelled figure from a server's metrics. */
export async function metric(server, name) {
  return Number(new RegExp(`^helix_ot_${name}\\{role="\\w+"\\} (.*)$`, 'm').exec(await server.metrics())[1]);
}

/** A sender of one replica and a helper that follows it, and `open(options)` to connect to them. */
export async function replicaServers(replica, { sender: senderOptions, helper: helperOptions } = {}) {
  const sender = closing(await startSender({ secret: SECRET, tables: { main: replica }, ...senderOptions }));
  const helper = closing(await startHelper({ secret: SECRET, follow: [sender.url], pollMs: 20, ...helperOptions }));
  const open = async (options) => closing(await connect({ sender: sender.url, helper: helper.url, ...options }));
  return { sender, helper, open };
}

export async function collect(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}

/** What a promise rejects with. It is an error for it to resolve. */
export const failure = (promise) =>
  promise.then(
    () => Promise.reject(new Error('the call succeeded')),
    (error) => error,
  );
