/**
 * Tables, the sender and the helper. Node 20 and later.
 * @module helix-ot/server
 */
export { OtError } from '../errors.js';
export type { Authorize, DeckRequest } from '../lookup/sender/sender.js';
export * from '../table/table.js';
export { type HelperOptions, startHelper } from './helper.js';
export { generateKey } from './keys.js';
export * from './oprf/index.js';
export type { Server, ServerOptions } from './options.js';
export * from './policy/policy.js';
export { type SenderOptions, type SenderServer, startSender } from './sender.js';
export type { Service } from './service.js';
