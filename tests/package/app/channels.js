// Jobs whose other party is at the far end of a WebSocket.
import { OtReceiver, webSocketChannel } from 'helix-ot/ot';

/** Receives one byte of each pair, by the choices 0, 1, 0, 1 and so on. */
export async function receiveOts({ url, count, options }) {
  const receiver = await OtReceiver.setup(webSocketChannel(new WebSocket(url)), options);
  const chosen = await receiver.receive(new Uint8Array(count / 8).fill(0xaa), count, 1);
  receiver.close();
  return [...chosen];
}

/** Sends messages of 1 MiB until all have gone, or one has waited for `patienceMs`. */
export async function upload({ url, messages, patienceMs = 100_000 }) {
  const socket = new WebSocket(url);
  const channel = webSocketChannel(socket);
  const message = new Uint8Array(2 ** 20);
  let sent = 0;
  for (; sent < messages; sent++) {
    let timer;
    const stalled = new Promise((resolve) => {
      timer = setTimeout(resolve, patienceMs, true);
    });
    if (await Promise.race([channel.send(message), stalled]).finally(() => clearTimeout(timer))) break;
  }
  return { sent, hasBufferedAmount: socket.bufferedAmount !== undefined };
}
