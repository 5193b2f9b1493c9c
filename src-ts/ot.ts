/**
 * Two-party oblivious transfer over any channel: base OTs, extension and silent OT.
 * @module
 */

export type { Channel } from './channel/channel.js';
export { type DataChannelLike, type RtcChannelOptions, rtcChannel } from './channel/data-channel.js';
export type { ChannelOptions } from './channel/framed.js';
export { type MessagePortLike, messagePortChannel } from './channel/message-port.js';
export { type Multiplexer, type MultiplexOptions, multiplex } from './channel/multiplex.js';
export { channelPair } from './channel/pair.js';
export { type DuplexLike, streamChannel } from './channel/stream.js';
export { type WebSocketLike, webSocketChannel } from './channel/websocket.js';
export { baseReceive, baseSend, startBaseReceive, startBaseSend } from './ot/base/index.js';
export type { BaseOptions, BaseReceiveOptions, BaseSendOptions } from './ot/base/options.js';
export type { BaseParty } from './ot/base/party.js';
export type { BaseProtocol } from './ot/base/protocol.js';
export type { Offered, Pairs } from './ot/base/scripts.js';
export type { ExtensionOptions, OneOfNOptions, Variant } from './ot/scheme.js';
export type { Options } from './ot/settings.js';
export { OT_CHUNK, type SpendOptions } from './ot/transfer/arguments.js';
export { type OneOfNMessages, OneOfNReceiver, OneOfNSender } from './ot/transfer/one-of-n.js';
export { type Chosen, OtReceiver } from './ot/transfer/receiver.js';
export { OtSender, type OtSenderOptions } from './ot/transfer/sender.js';
export { OtError } from './util/errors.js';
