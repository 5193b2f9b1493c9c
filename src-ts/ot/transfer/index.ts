export type { ExtensionOptions, OneOfNOptions, Variant } from '../scheme.js';
export { OT_CHUNK, type SpendOptions } from './arguments.js';
export { type OneOfNMessages, OneOfNReceiver, OneOfNSender } from './one-of-n.js';
export { type Chosen, OtReceiver } from './receiver.js';
export { OtSender, type OtSenderOptions } from './sender.js';
