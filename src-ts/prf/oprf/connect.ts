import type { Channel } from '../../channel/channel.js';
import { dial, socketUrl } from '../../channel/socket.js';
import type { Party } from '../../util/errors.js';
import { createOprfClient, type OprfClient, type OprfOptions } from './client.js';
import { limitUnread } from './unread.js';

export interface ConnectOprfOptions extends OprfOptions {
  /** The server's own URL, with no table's name after it. */
  sender: string | URL;
  /** Without it, tuples come from OT extension, if the sender allows that. */
  helper?: string | URL;
}

/** The longest run from an honest server is a few messages of OT extension, a request's 8 tuples and a refusal. */
const MAX_UNREAD_MESSAGES = 32;

function dialService(server: URL, party: Party, route?: string): Channel {
  const url = new URL(server);
  url.pathname = `${url.pathname.replace(/\/$/, '')}/-/oprf`;
  if (route) url.searchParams.set('route', route);
  const socket = dial(url, party);
  socket.opened.catch(() => {}); // The first send hears of it, if there is one.
  const send = (message: Uint8Array): Promise<void> => socket.opened.then(() => socket.send(message));
  return limitUnread({ ...socket, send }, MAX_UNREAD_MESSAGES);
}

/**
 * Experimental and semi-honest, on a weak PRF: it hides the client's inputs, and does not protect the key from a client
 * that cheats. Connects to servers whose operators offer the OPRF, with `oprfSender` and `oprfHelper`.
 *
 * @example
 * const oprf = await connectOprf({ sender: 'wss://sender.example', helper: 'wss://helper.example' });
 * const value = await oprf.evaluate('hello');
 * oprf.close();
 */
export async function connectOprf(options: ConnectOprfOptions): Promise<OprfClient> {
  const sender = socketUrl('sender', options.sender);
  const helper = options.helper === undefined ? undefined : socketUrl('helper', options.helper);
  return createOprfClient({
    ...options,
    sender: () => dialService(sender, 'sender'),
    helper: helper && ((route) => dialService(helper, 'helper', route)),
  });
}
