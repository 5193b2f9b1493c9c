// A receiver loads this only for a sealed link.
import './preloaded.js';

export { sealAsReceiver } from '../rpc/seal.js';
