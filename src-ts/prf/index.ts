/**
 * Experimental. Dark Matter is only a weak PRF, and every protocol here is semi-honest: a client that skips the input
 * hash recovers the key in about ten queries. Read docs/prf.md before relying on it.
 * @module
 */

export type { Channel } from '../channel/channel.js';
export { channelPair } from '../channel/pair.js';
export { OtError } from '../util/errors.js';
export { type DarkMatter, darkMatter } from './dark-matter.js';
export type { Input } from './hashes.js';
export { type DarkMatterKey, generatePrfKey } from './key.js';
export { createOprfClient, type OprfClient, type OprfClientOptions, type OprfOptions } from './oprf/client.js';
export { type ConnectOprfOptions, connectOprf } from './oprf/connect.js';
export { createOprfHelper, type OprfHelper, type OprfHelperOptions } from './oprf/helper.js';
export { createOprfSender, type OprfSender, type OprfSenderOptions } from './oprf/sender.js';
export type { AuthorizeTuples } from './oprf/sender-session.js';
export type { DialHelper } from './oprf/wire.js';
export type { Params } from './params.js';
export { type DealOptions, dealShares, type SharedProtocol } from './shared/deal.js';
export { type SharedBatch, type SharedDarkMatter, sharedDarkMatter } from './shared/party.js';
