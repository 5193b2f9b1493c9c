/**
 * Tables, the sender and the helper. Node 20 and later.
 * @module helix-ot/server
 */

export * from '../lookup/deck/table/table.js';
export type { Entries, Key } from '../lookup/replica/build/collect.js';
export type { MachineOptions } from '../lookup/replica/build/tools.js';
export * from '../lookup/replica/published/publisher.js';
export * from '../lookup/replica/replica.js';
export type * from '../rpc/authorize.js';
export { type HelperOptions, startHelper } from '../services/helper.js';
export * from '../services/oprf/index.js';
export { type SenderOptions, type SenderServer, startSender } from '../services/sender.js';
export { OtError } from '../util/errors.js';
export { generateKey } from './keys.js';
export type { Server, ServerOptions } from './options.js';
export { createPolicy, type JwtOptions, type Policy, type PolicyOptions, type QuotaOptions } from './policy/policy.js';
export type { Service } from './service.js';
