// Whoever can read the links to both servers can read a lookup, and whoever can read the sender's has the token.
import { socketUrl } from '../channel/socket.js';
import type { ConnectOptions } from './types.js';

type Links = Pick<ConnectOptions<never>, 'sender' | 'helper' | 'senderKey' | 'helperKey' | 'insecure'>;

/** A name may end in a dot, and is then the same name. */
const hostOf = ({ hostname }: URL): string => hostname.replace(/\.$/, '');

const isLoopback = (url: URL): boolean => /^((.+\.)?localhost|127(\.\d+){3}|\[::1\])$/.test(hostOf(url));

/**
 * @param sealable Whether the caller takes `senderKey` and `helperKey`, so that an error may suggest them.
 * @throws TypeError if one observer could read the links, unless `insecure` allows that.
 */
export function checkLinks(options: Links, { sealable = true } = {}): void {
  const { insecure = false, senderKey, helperKey } = options;
  if (typeof insecure !== 'boolean') throw new TypeError('insecure must be a boolean');
  if (insecure) return;
  const otherWays = (keys: string): string => `${sealable ? `give ${keys}, ` : ''}or set insecure`;
  const [sender, helper] = (['sender', 'helper'] as const).map((role) => {
    const given = options[role];
    const url = given === undefined ? undefined : socketUrl(role, given);
    if (url?.protocol !== 'ws:' || isLoopback(url) || options[`${role}Key`]) return url;
    throw new TypeError(`anyone on the way can read a ws: link to the ${role}: use wss:, ${otherWays(`${role}Key`)}`);
  });
  if (sender && helper && hostOf(sender) === hostOf(helper) && !isLoopback(sender) && !(senderKey && helperKey)) {
    throw new TypeError(
      `one host for both servers can read the lookups: use two, ${otherWays('senderKey and helperKey')}`,
    );
  }
}
