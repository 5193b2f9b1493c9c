/**
 * Tables, the sender and the helper. Node 20 and later.
 * @module helix-ot/server
 */

export * from './deck/build/table.js';
export * from './prf/serve/services.js';
export type { Entries, Key } from './replica/build/collect.js';
export type { MachineOptions } from './replica/build/tools.js';
export * from './replica/publish/publisher.js';
export * from './replica/serve/replica.js';
export { type ShardWorker, startWorker, type WorkerOptions } from './replica/serve/shards/worker.js';
export { type HelperOptions, startHelper } from './roles/helper.js';
export { type SenderOptions, type SenderServer, startSender } from './roles/sender.js';
export type * from './rpc/authorize.js';
export type { Secrets } from './server/credentials.js';
export { generateKey } from './server/keys.js';
export type { ReadyOptions, Server, ServerOptions } from './server/options.js';
export {
  createPolicy,
  type JwtOptions,
  type Policy,
  type PolicyOptions,
  type QuotaOptions,
} from './server/policy/policy.js';
export type { Service } from './server/service.js';
export { OtError } from './util/errors.js';
