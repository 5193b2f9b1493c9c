// A client that sends whatever a test tells it to, as a modified receiver would.
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import WebSocket from 'ws';
import { decode, encode } from '../../src-ts/lookup/wire.js';
import { PROTOCOL_VERSION } from '../../src-ts/rpc/messages.js';
import { Queue } from '../../src-ts/util/queue.js';
import { closing } from './servers.js';

/** The protocols' XOF on OpenSSL's SHAKE256. */
export function xof(outputLength, ...fields) {
  const hash = createHash('shake256', { outputLength });
  for (const field of fields) {
    const bytes = Buffer.from(typeof field === 'number' ? BigUint64Array.of(BigInt(field)).buffer : field);
    hash.update(Uint32Array.of(bytes.length)).update(bytes);
  }
  return hash.digest();
}

export async function rawSocket(url, options) {
  const socket = new WebSocket(url, options);
  const inbox = new Queue();
  socket.on('message', (frame) => {
    const { message } = decode(frame, 'peer');
    if (message.type !== 'progress') inbox.put(message);
  });
  socket.on('error', () => {});
  const closed = new Promise((resolve) => socket.on('close', resolve)).then(() => inbox.end(new Error('closed')));
  await once(socket, 'open');
  return closing({
    socket,
    closed,
    send: (call, message) => socket.send(encode(call, message)),
    next: () => inbox.take(),
    close: () => socket.terminate(),
  });
}

/** A link past its greeting, with the server's `welcome`. */
export async function rawLink(url, to, options) {
  const link = await rawSocket(url, options);
  link.send(0, { type: 'hello', version: PROTOCOL_VERSION, to, heartbeatMs: 10_000, path: new Uint8Array() });
  return { ...link, welcome: await link.next() };
}

export const positionsMessage = (positions) => ({
  type: 'data',
  bytes: new Uint8Array(Uint32Array.from(positions).buffer),
});

/** A matching ticket and request for a table that `welcome` announced. */
export function deckMessages(table, { kind = 'priority', allowance = 1, draws = 0 } = {}) {
  const { version, form, ignoreCase, salt, count, rows, rowBytes } = table;
  const layout = version && xof(16, 'lookup1/layout', version, form, Number(ignoreCase), salt, count, rows, rowBytes);
  const ticket = randomBytes(32);
  const id = xof(32, 'lookup1/id', ticket);
  const keys = { padSeed: randomBytes(32), tagKey: randomBytes(16), shift: 0, orderKey: randomBytes(32) };
  return {
    ticket: { type: 'ticket', ticket, rows, rowBytes, allowance, session: kind === 'session', draws },
    request: {
      type: 'request',
      id,
      route: randomBytes(16),
      layout,
      kind,
      unconditional: false,
      allowance,
      ...keys,
      token: '',
    },
  };
}

/** Links to both servers. `deal` hands in a ticket with its positions, and then asks for the deck. */
export async function rawReceiver({ sender, helper }, options) {
  const links = {
    sender: await rawLink(sender.url, 'sender', options),
    helper: await rawLink(helper.url, 'helper', options),
  };
  let call = 0;
  async function deal({ positions = [], ticket: ticketEdits, request: requestEdits, meanwhile, ...terms }) {
    const { ticket, request } = deckMessages(links.sender.welcome, { draws: positions.length, ...terms });
    call++;
    links.helper.send(call, { ...ticket, ...ticketEdits });
    if (positions.length > 0) links.helper.send(call, positionsMessage(positions));
    const held = await links.helper.next();
    await meanwhile?.(call);
    links.sender.send(call, { ...request, ...requestEdits });
    return { call, held, ticket, request };
  }
  return { ...links, deal };
}
