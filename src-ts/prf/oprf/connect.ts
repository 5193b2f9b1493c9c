import type { Channel } from '../../channel/channel.js';
import { dial, socketUrl } from '../../channel/socket.js';
import type { Party } from '../../util/errors.js';
import { createOprfClient, type OprfClient, type OprfOptions } from './client.js';

export interface ConnectOprfOptions extends OprfOptions {
  /** The server's own URL, with no table's name after it. */
  sender: string | URL;
  /** Without it, tuples come from OT extension, if the sender allows that. */
  helper?: string | URL;
}

function dialService(server: URL, party: Party, route?: string): Channel {
  const url = new URL(server);
  url.pathname = `${url.pathname.replace(/\/$/, '')}/-/oprf`;
  if (route) url.searchParams.set('route', route);
  return dial(url, party);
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
