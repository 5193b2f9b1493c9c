// helix-ot/ot: two-party oblivious transfer over any channel.
export type { Channel } from './channel/channel.js';
export { type DataChannelLike, type RtcChannelOptions, rtcChannel } from './channel/data-channel.js';
export type { ChannelOptions } from './channel/framed.js';
export { type MessagePortLike, messagePortChannel } from './channel/message-port.js';
export { type Multiplexer, type MultiplexOptions, multiplex } from './channel/multiplex.js';
export { channelPair } from './channel/pair.js';
export { type DuplexLike, streamChannel } from './channel/stream.js';
export { type WebSocketLike, webSocketChannel } from './channel/websocket.js';
export * from './ot/base/index.js';
export type { Options } from './ot/settings.js';
export * from './ot/transfer/index.js';
export { OtError } from './util/errors.js';
