// The other end of silent-sender.js, in a page.
import { OT_CHUNK, OtReceiver, webSocketChannel } from 'helix-ot/ot';

/** Returns the last OT's message, and the one of the sender's that its choice names. */
export async function stream(url, count) {
  const channel = webSocketChannel(new WebSocket(`${url}/${count}`));
  const receiver = await OtReceiver.setup(channel, { silent: true });
  let last;
  for await (last of receiver.randomStream(count, { out: new Uint8Array(16 * OT_CHUNK) }));
  const choice = (last.choices.at(-1) >> ((last.count - 1) % 8)) & 1;
  const offered = (await channel.receive()).subarray(16 * choice, 16 * choice + 16);
  receiver.close();
  channel.close();
  return { backend: receiver.backend, got: [...last.messages.subarray(-16)], offered: [...offered] };
}
