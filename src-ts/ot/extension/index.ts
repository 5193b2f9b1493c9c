export { OT_CHUNK } from './limits.js';
export { type OneOfNMessages, OneOfNReceiver, OneOfNSender } from './one-of-n.js';
export type { ExtensionOptions, OneOfNOptions, Variant } from './options.js';
export { type Chosen, OtReceiver } from './receiver.js';
export { OtSender, type OtSenderOptions } from './sender.js';
