/**
 * Experimental. Dark Matter is only a weak PRF, and every protocol here is semi-honest: a client that skips the input
 * hash recovers the key in about ten queries. Read docs/mpc/prf.md before relying on it.
 * @module
 */

export type { Channel } from './channel/channel.js';
export { channelPair } from './channel/pair.js';
export { type DarkMatter, darkMatter } from './prf/dark-matter.js';
export type { Input } from './prf/hashes.js';
export { type DarkMatterKey, generatePrfKey } from './prf/key.js';
export { createOprfClient, type OprfClient, type OprfClientOptions, type OprfOptions } from './prf/oprf/client.js';
export { type ConnectOprfOptions, connectOprf } from './prf/oprf/connect.js';
export { createOprfHelper, type OprfHelper, type OprfHelperOptions } from './prf/oprf/helper.js';
export { createOprfSender, type OprfSender, type OprfSenderOptions } from './prf/oprf/sender.js';
export type { AuthorizeTuples } from './prf/oprf/sender-session.js';
export type { DialHelper } from './prf/oprf/wire.js';
export type { Params } from './prf/params.js';
export { type DealOptions, dealShares, type SharedProtocol } from './prf/shared/deal.js';
export { type SharedBatch, type SharedDarkMatter, sharedDarkMatter } from './prf/shared/party.js';
export { OtError } from './util/errors.js';
