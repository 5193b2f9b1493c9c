import { messagePortChannel, rtcChannel, webSocketChannel } from 'helix-ot/ot';
import { picked, someChoices, start } from '../ot/base/support.js';

/** Above the 16 MiB at which Chromium refuses to queue more on a data channel. */
const LARGE = 17 * 2 ** 20 + 1;

const same = (a, b) => a.length === b.length && a.every((byte, i) => byte === b[i]);
const codeOf = (promise) => promise.catch((error) => error.code);

/** Two data channels that are still connecting, with no ICE server between them. */
function dataChannels() {
  const peers = [new RTCPeerConnection({ iceServers: [] }), new RTCPeerConnection({ iceServers: [] })];
  const ends = peers.map((peer) => peer.createDataChannel('ot', { negotiated: true, id: 0 }));
  const describe = async (from, to) => {
    const gathered = new Promise((resolve) => from.addEventListener('icecandidate', (e) => e.candidate || resolve()));
    await from.setLocalDescription();
    await gathered;
    // Chromium hides its addresses behind multicast names. Both ends are on this machine.
    const { type, sdp } = from.localDescription;
    await to.setRemoteDescription({ type, sdp: sdp.replace(/[\w-]+\.local/g, '127.0.0.1') });
  };
  describe(peers[0], peers[1]).then(() => describe(peers[1], peers[0]));
  return ends;
}

async function exercise([a, b]) {
  const choices = someChoices(9);
  const [{ all }, received] = await Promise.all(start(choices, {}, [a, b]));
  const messages = [0, 65_532, 65_533, LARGE].map((length) => new Uint8Array(length).map((_, i) => i % 251));
  const arrived = [];
  for (const message of messages) arrived.push(same((await Promise.all([a.send(message), b.receive()]))[1], message));
  b.send(messages[2]);
  b.close();
  arrived.push(same(await a.receive(), messages[2]));
  return { transferred: same(received, picked(all, choices)), arrived, afterClose: await codeOf(a.receive()) };
}

export default async function (url) {
  const { port1, port2 } = new MessageChannel();
  return {
    MessagePort: await exercise([port1, port2].map((port) => messagePortChannel(port))),
    RTCDataChannel: await exercise(dataChannels().map((end) => rtcChannel(end))),
    WebSocket: await exercise([new WebSocket(url), new WebSocket(url)].map((socket) => webSocketChannel(socket))),
  };
}
