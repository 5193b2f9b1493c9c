// How a receiver opens its link to a server: the URL, sealing, and the greeting.
import type { Channel } from '../channel/channel.js';
import { dial, lastSegmentOf, socketUrl } from '../channel/socket.js';
import type { Connection, Settings } from '../lookup/method.js';
import type { Receiver } from '../lookup/types.js';
import { decode, encode, type Message } from '../lookup/wire.js';
import { Link, openChannel } from '../rpc/link.js';
import { expectType, PROTOCOL_VERSION, type ServerRole } from '../rpc/messages.js';
import { Remote } from '../rpc/remote.js';
import { listOf } from '../util/arguments.js';
import { toHex, utf8 } from '../util/bytes.js';
import type { Scope } from '../util/scope.js';

/** However long the timeout, a link that has died is noticed within one and a half of these. */
const MAX_HEARTBEAT_MS = 10_000;

const GREETINGS: Record<ServerRole, Message['type'][]> = { sender: ['table', 'replica'], helper: ['ready'] };

interface Owner extends Pick<Connection, 'kernels' | 'scope' | 'route' | 'retrieval'> {
  stats: Receiver<unknown>['stats'];
  /** Takes the server's greeting, and its messages that belong to no call. */
  onMessage(link: Link<Message>, message: Message): Promise<void>;
}

const tapped = (channel: Channel, tap: (direction: 'sent' | 'received', bytes: Uint8Array) => void): Channel => ({
  send(message) {
    tap('sent', message);
    return channel.send(message);
  },
  async receive(signal) {
    const message = await channel.receive(signal);
    tap('received', message);
    return message;
  },
  close: () => channel.close(),
});

export function serverOf(role: ServerRole, settings: Settings, owner: Owner): Remote<Message> {
  const { timeoutMs, onMessage, [`${role}Key` as const]: pinned } = settings;
  const heartbeatMs = Math.min(Math.ceil(timeoutMs / 3), MAX_HEARTBEAT_MS);
  const url = socketUrl(role, settings[role] ?? '');
  if (role === 'helper') url.searchParams.set('route', toHex(owner.route));
  else if (owner.retrieval !== 'two-server') url.searchParams.set('retrieval', owner.retrieval);
  const pins = pinned === undefined ? undefined : listOf(`${role}Key`, pinned).map((pin) => pin.toLowerCase());
  if (pins?.some((pin) => !/^[\da-f]{64}$/.test(pin))) {
    throw new TypeError(`${role}Key must be a fingerprint of 64 hex digits`);
  }
  // A proxy can change the URL, but not what is inside a seal.
  const path = utf8(pins ? lastSegmentOf(url) : '');
  const hello = { type: 'hello', version: PROTOCOL_VERSION, to: role, heartbeatMs, path } as const;
  // In the URL it saves a round trip. It is still sent, since that is where every release looks for it.
  if (pins) url.searchParams.set('sealed', '1');
  else url.searchParams.set('hello', toHex(encode(0, hello)));

  async function connect(scope: Scope): Promise<Link<Message>> {
    let channel = tapped(await openChannel(scope, () => dial(url, role)), (direction, { length }) => {
      owner.stats[direction === 'sent' ? 'bytesSent' : 'bytesReceived'] += length;
    });
    if (pins) {
      const { sealAsReceiver } = await import('../lookup/seal.js');
      channel = await sealAsReceiver(owner.kernels, channel, role, pins);
    }
    if (onMessage) channel = tapped(channel, (direction, bytes) => onMessage(role, direction, new Uint8Array(bytes)));

    return new Promise((resolve) => {
      let greeted = false;
      function onStray(call: number, message: Message): void {
        if (call !== 0) return;
        if (!greeted) expectType(message, role, ...GREETINGS[role]);
        greeted = true;
        owner.onMessage(link, message).then(() => resolve(link), scope.end);
      }
      const link: Link<Message> = new Link(channel, {
        codec: { encode, decode },
        party: role,
        timeoutMs,
        scope,
        onStray,
      });
      const greeting = link.open();
      greeting.send(hello);
      greeting.scope.end();
    });
  }

  return new Remote(owner.scope, { role, timeoutMs, staleMs: 1.5 * heartbeatMs, connect });
}
