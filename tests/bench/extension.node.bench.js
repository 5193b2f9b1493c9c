// Hashed random OT against a native sender in another process, on this machine's loopback.
import { connect } from 'node:net';
import { channelPair, OT_CHUNK, OtReceiver, OtSender, streamChannel } from 'helix-ot/ot';
import { timeRuns } from '../ot/extension/remote-receiver.js';
import { startRemoteSender } from '../ot/extension/remote-sender.js';
import { BROWSERS, inBrowser } from '../support/browser.js';
import { lacks } from '../support/requires.js';
import { cost, NATIVE, race, speedup, tick } from './measure.js';

const SETTINGS = [
  { k: 2, security: 'semi-honest' },
  { k: 2, security: 'malicious' },
  { k: 4, security: 'malicious' },
];
const WEBASSEMBLY_TARGETS = [850, 700];
const NATIVE_TARGETS = [6000, 4300];

/** The ratio is OTs a tick. */
async function rows(where, count, targets, time) {
  const sender = await startRemoteSender();
  const times = await time(sender, count).finally(sender.stop);
  return SETTINGS.map(({ k, security }, i) =>
    speedup({
      name: `Random OT, k = ${k}, ${security}, ${where}`,
      unit: 'ns',
      ours: (times[i] * 1e6) / count,
      baseline: times.tick * 1e6,
      against: 'one libsodium.js X25519',
      atLeast: targets[i],
    }),
  );
}

const overTcp =
  (backend) =>
  ({ port }, count) =>
    timeRuns(
      () => streamChannel(connect(port, '127.0.0.1')),
      SETTINGS.map((options) => ({ ...options, backend })),
      count,
    );

export const twoNativeProcesses = () => rows(NATIVE, 2 ** 22, NATIVE_TARGETS, overTcp(NATIVE));

export const receiverInWebAssembly = () => rows('wasm-simd', 2 ** 22, WEBASSEMBLY_TARGETS, overTcp('wasm-simd'));

/** The time of both parties counts, since they take turns. */
export async function inOneThread() {
  const [count, [options], [a, b]] = [2 ** 21, SETTINGS, channelPair()];
  const [sender, receiver] = await Promise.all([
    OtSender.setup(a, { ...options, backend: NATIVE }),
    OtReceiver.setup(b, { ...options, backend: 'wasm-simd' }),
  ]);
  const [m0, m1, out] = [0, 1, 2].map(() => new Uint8Array(16 * count));
  const ours = () => Promise.all([sender.random(count, { out: { m0, m1 } }), receiver.random(count, { out })]);
  const times = await race({ tick: await tick(), ours }, { sampleMs: 150 });
  return [
    speedup({
      name: 'Random OT, k = 2, semi-honest, the native sender in the same thread, wasm-simd',
      unit: 'ns',
      ours: (times.ours * 1e6) / count,
      baseline: times.tick * 1e6,
      against: 'one libsodium.js X25519',
      atLeast: 745,
    }),
  ];
}

async function receiverIn(name) {
  const browser = name.toLowerCase();
  if (lacks(BROWSERS[browser], name)) return [];
  const page = new URL('../ot/extension/remote-receiver.js', import.meta.url);
  return rows(name, 2 ** 22, WEBASSEMBLY_TARGETS, ({ url }, count) =>
    inBrowser(browser, page, { name: 'timeInPage', argument: { url, settings: SETTINGS, count }, timeoutMs: 100_000 }),
  );
}

export const receiverInChromium = () => receiverIn('Chromium');

export const receiverInFirefox = () => receiverIn('Firefox');

/** Both directions, with the setup and four bytes of framing for each message. */
export async function bytesOnTheWire() {
  const count = 1_000_000;
  const results = [];
  for (const k of [1, 2, 4, 8]) {
    let bytes = 0;
    const [a, b] = channelPair().map((end) => ({
      ...end,
      send(message) {
        bytes += 4 + message.length;
        return end.send(message);
      },
    }));
    const parties = await Promise.all([OtSender.setup(a, { k }), OtReceiver.setup(b, { k })]);
    await Promise.all(parties.map((party) => party.random(count)));
    const name = `A million random OTs, k = ${k}, malicious`;
    results.push(cost({ name, unit: 'B/OT', ours: bytes / count, baseline: 16 / k, against: '16 / k', atMost: 1.02 }));
  }
  return results;
}

/** Both parties are in this process. */
export async function memoryOfAStream() {
  const [a, b] = channelPair();
  const [sender, receiver] = await Promise.all([OtSender.setup(a), OtReceiver.setup(b)]);
  const [m0, m1, out] = [0, 1, 2].map(() => new Uint8Array(16 * OT_CHUNK));
  async function peakMegabytes(count) {
    let peak = 0;
    const drain = async (stream) => {
      for await (const _ of stream) peak = Math.max(peak, process.memoryUsage.rss() / 1e6);
    };
    await Promise.all(
      [sender.randomStream(count, { out: { m0, m1 } }), receiver.randomStream(count, { out })].map(drain),
    );
    return peak;
  }
  const baseline = await peakMegabytes(2 ** 24);
  const ours = await peakMegabytes(2 ** 28);
  return [cost({ name: 'Peak memory, streaming 2^28 OTs', unit: 'MB', ours, baseline, against: 'streaming 2^24' })];
}
