import type { Channel } from '../../channel/channel.js';
import { dial, socketUrl } from '../../channel/socket.js';
import { checkLinks } from '../../lookup/links.js';
import type { Party } from '../../util/errors.js';
import { checkOptions } from '../../util/options.js';
import { CLIENT_OPTIONS, createOprfClient, type OprfClient, type OprfOptions } from './client.js';

export interface ConnectOprfOptions extends OprfOptions {
  /** The server's own URL, with no table's name after it. */
  sender: string | URL;
  /** Without it, tuples come from OT extension, if the sender allows that. */
  helper?: string | URL;
  /** Allows `ws:` off loopback, and one host for both servers. One observer can then test guesses of an input. */
  insecure?: boolean;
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
  checkOptions('connectOprf', options, `${CLIENT_OPTIONS} insecure`);
  checkLinks(options, { sealable: false });
  const { insecure: _, ...ofClient } = options;
  const sender = socketUrl('sender', options.sender);
  const helper = options.helper === undefined ? undefined : socketUrl('helper', options.helper);
  return createOprfClient({
    ...ofClient,
    sender: () => dialService(sender, 'sender'),
    helper: helper && ((route) => dialService(helper, 'helper', route)),
  });
}
