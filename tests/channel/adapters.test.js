import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { Duplex } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { channelPair, messagePortChannel, rtcChannel, streamChannel, webSocketChannel } from 'helix-ot/ot';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { Reassembler, toFrames } from '../../src-ts/channel/frames.js';
import { seeded } from '../support/bytes.js';

const MiB = 2 ** 20;
const same = (a, b) => Buffer.compare(a, b) === 0;

async function webSockets() {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0, maxPayload: 2 * 65_536 });
  await once(server, 'listening');
  const client = new WebSocket(`ws://127.0.0.1:${server.address().port}`);
  const [[accepted]] = await Promise.all([once(server, 'connection'), once(client, 'open')]);
  onTestFinished(() => {
    client.terminate();
    accepted.terminate();
    server.close();
  });
  return [client, accepted];
}

async function tcpSockets() {
  const server = createServer();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const client = connect(server.address().port, '127.0.0.1');
  const [accepted] = await once(server, 'connection');
  onTestFinished(() => {
    client.destroy();
    accepted.destroy();
    server.close();
  });
  return [client, accepted];
}

function ports() {
  const { port1, port2 } = new MessageChannel();
  onTestFinished(() => port1.close());
  return [port1, port2];
}

describe.each([
  { name: 'ws', open: webSockets, adapt: webSocketChannel, kill: (socket) => socket.terminate() },
  { name: 'a TCP stream', open: tcpSockets, adapt: streamChannel, kill: (socket) => socket.destroy() },
  { name: 'a MessagePort', open: ports, adapt: messagePortChannel, kill: (port) => port.close() },
])('a channel over $name', ({ open, adapt, kill }) => {
  const channels = async (options) => (await open()).map((end) => adapt(end, options));

  test('keeps messages whole and in order, both ways at once, and leaves the arrays sent unchanged', async () => {
    const lengths = [0, 1, 65_531, 65_532, 65_533, 0, 65_536, 131_068, 131_069, 9 * MiB + 1, 3];
    const messages = lengths.map(seeded('messages'));
    const expected = lengths.map(seeded('messages'));
    const ends = await channels();
    for (const end of ends) for (const message of messages) end.send(message);
    for (const end of ends) for (const message of expected) expect(same(await end.receive(), message)).toBe(true);
    expect(messages.every((message, i) => same(message, expected[i]))).toBe(true);
  });

  test('delivers what was sent before close, and then fails at both ends', async () => {
    const [a, b] = await channels();
    const message = seeded('last')(12 * MiB);
    a.send(message);
    a.close();
    expect(same(await b.receive(), message)).toBe(true);
    for (const end of [a, b]) {
      await expect(end.receive()).rejects.toMatchObject({ code: 'CLOSED' });
      await expect(end.send(message)).rejects.toMatchObject({ code: 'CLOSED' });
    }
  });

  test('holds a fast writer back until a slow reader catches up', async () => {
    const [a, b] = await channels({ maxUnreadBytes: MiB });
    const message = new Uint8Array(MiB);
    let sent = 0;
    const writing = (async () => {
      for (; sent < 96; sent++) await a.send(message);
    })();
    for (let read = 0; read < 96; read++) {
      // Each turn of the event loop lets the transport move all that it will.
      for (let turn = 0; turn < 50; turn++) await nextTurn();
      expect(sent - read).toBeLessThan(48);
      expect((await b.receive()).length).toBe(MiB);
    }
    await writing;
  });

  test('refuses a message past maxMessageBytes, and hangs up', async () => {
    const [a, b] = await channels({ maxMessageBytes: 100 });
    a.send(new Uint8Array(100));
    a.send(new Uint8Array(101));
    expect((await b.receive()).length).toBe(100);
    await expect(b.receive()).rejects.toMatchObject({
      code: 'LIMIT',
      message: expect.stringMatching(/maxMessageBytes/),
    });
    await expect(a.receive()).rejects.toMatchObject({ code: 'CLOSED' });
  });

  test('fails a waiting send and a waiting receive when the peer dies', async () => {
    const [own, other] = await open();
    const channel = adapt(own);
    other.pause?.();
    const outcomes = Promise.allSettled([channel.send(new Uint8Array(60 * MiB)), channel.receive()]);
    kill(other);
    expect((await outcomes).map(({ reason }) => reason?.code)).toEqual(['CLOSED', 'CLOSED']);
  });

  test('writes over a long message only once it is handed back, and never over an array of the caller', async () => {
    const [a, b] = await channels();
    const pass = (byte) => {
      a.send(new Uint8Array(100_000).fill(byte));
      return b.receive();
    };
    const [kept, returned, own] = [await pass(1), await pass(2), new Uint8Array(100_000)];
    for (const array of [returned, returned, own]) b.recycle(array);
    const later = [await pass(3), await pass(4)];
    expect(later[0]).toBe(returned);
    expect([own, kept, ...later].map((array) => [...new Set(array)])).toEqual([[0], [1], [3], [4]]);

    // An application's wrapper may have kept what it passed on.
    ({ ...b, receive: (signal) => b.receive(signal) }).recycle(kept);
    expect(await pass(5)).not.toBe(kept);
  });

  test('loses no message to an aborted receive', async () => {
    const [a, b] = await channels();
    await expect(b.receive(AbortSignal.timeout(1))).rejects.toMatchObject({ name: 'TimeoutError' });
    a.send(Uint8Array.of(7));
    expect(await b.receive()).toEqual(Uint8Array.of(7));
  });

  test('notes when bytes arrive, and a sign of life is no message', async () => {
    const [a, b] = await channels();
    const before = performance.now();
    expect(b.heardAt()).toBeLessThan(before);
    a.keepAlive();
    if (adapt !== streamChannel) await expect.poll(() => b.heardAt(), { timeout: 20_000 }).toBeGreaterThan(before);
    a.send(Uint8Array.of(7));
    expect(await b.receive()).toEqual(Uint8Array.of(7));
    expect(b.heardAt()).toBeGreaterThan(before);
  });

  test('names a bad argument', async () => {
    const [own] = await open();
    expect(() => adapt({})).toThrow(TypeError);
    expect(() => adapt(own, { maxMessageBytes: 0 })).toThrow(/maxMessageBytes/);
    await expect(adapt(own).send('text')).rejects.toThrow(TypeError);
  });
});

describe('a WebSocket channel', () => {
  test('sends frames of at most 64 KiB', async () => {
    const [own, other] = await webSockets();
    const sizes = [];
    other.on('message', (frame) => sizes.push(frame.length));
    const channel = webSocketChannel(own);
    channel.send(new Uint8Array(200_000));
    channel.close();
    await once(other, 'close');
    expect(sizes).toEqual([3396, 65_536, 65_536, 65_536]);
  });

  test.each([
    ['text', 'hello'],
    ['a frame over 64 KiB', new Uint8Array(65_537)],
  ])('refuses %s', async (_, frame) => {
    const [own, other] = await webSockets();
    other.send(frame);
    await expect(webSocketChannel(own).receive()).rejects.toMatchObject({ code: 'BAD_MESSAGE' });
  });

  test('fails on a flood of empty messages where it cannot pause', async () => {
    const [own, other] = await webSockets();
    own.pause = undefined;
    const channel = webSocketChannel(own, { maxUnreadBytes: 1024 });
    for (let i = 0; i < 100; i++) other.send(new Uint8Array(4));
    await once(other, 'close');
    for (let i = 0; i < 4; i++) await channel.receive();
    await expect(channel.receive()).rejects.toMatchObject({
      code: 'LIMIT',
      message: expect.stringMatching(/maxUnreadBytes/),
    });
  });

  describe('on a socket that only counts, with its timers stopped,', () => {
    function counting(properties) {
      vi.useFakeTimers();
      onTestFinished(() => vi.useRealTimers());
      const socket = Object.assign(new EventTarget(), { readyState: 1, bytes: 0, receipts: 0, ...properties });
      socket.send = ({ length }) => {
        socket.bytes += length;
        if (length === 0) socket.receipts++;
        if ('bufferedAmount' in socket) socket.bufferedAmount += length;
      };
      return {
        socket,
        channel: webSocketChannel(socket),
        mebibytes: () => Math.floor(socket.bytes / MiB),
        arrive: (data = new ArrayBuffer(0)) => socket.dispatchEvent(new MessageEvent('message', { data })),
      };
    }

    test('sends a receipt as each MiB starts to arrive', () => {
      const { socket, arrive } = counting();
      for (const frame of toFrames(new Uint8Array(2 * MiB))) arrive(frame);
      expect(socket.receipts).toBe(3);
    });

    test('is woken by a receipt, but trusts bufferedAmount over it', () => {
      const { socket, channel, mebibytes, arrive } = counting({ bufferedAmount: 0 });
      channel.send(new Uint8Array(12 * MiB));
      arrive();
      expect(mebibytes()).toBe(4);
      socket.bufferedAmount = 0;
      arrive();
      expect(mebibytes()).toBe(8);
    });

    test('stays 4 MiB ahead of its receipts where there is no bufferedAmount, whatever keep-alives came before', () => {
      const { channel, mebibytes, arrive } = counting();
      for (let i = 0; i < 5; i++) arrive();
      channel.send(new Uint8Array(12 * MiB));
      expect(mebibytes()).toBe(4);
      arrive();
      vi.advanceTimersByTime(10_000);
      expect(mebibytes()).toBe(5);
    });
  });

  test('fails on a socket that is already closed', async () => {
    const [own] = await webSockets();
    own.close();
    await once(own, 'close');
    await expect(webSocketChannel(own).receive()).rejects.toMatchObject({ code: 'CLOSED' });
  });
});

test.each(['text', 3])('a pair in memory refuses to send %o, which is not bytes', (message) => {
  expect(() => channelPair()[0].send(message)).toThrow(/message must be a Uint8Array/);
});

test('a port whose peer ignores the window fails', async () => {
  const [own, other] = ports();
  const channel = messagePortChannel(own, { maxUnreadBytes: 1 });
  for (let i = 0; i < 300; i++) other.postMessage(toFrames(new Uint8Array(65_000))[0]);
  await once(other, 'message');
  const drain = async () => {
    for (let i = 0; i < 300; i++) await channel.receive();
  };
  await expect(drain()).rejects.toMatchObject({ code: 'LIMIT' });
});

test.each([{ ordered: false }, { maxRetransmits: 0 }, { maxPacketLifeTime: 100 }])(
  'a data channel with %o is refused',
  (setting) => {
    expect(() => rtcChannel({ send() {}, readyState: 'open', ordered: true, ...setting })).toThrow(/reliable/);
  },
);

test.each([
  [{ connection: { sctp: { maxMessageSize: 1200 } } }, 1200],
  [{ connection: { sctp: { maxMessageSize: Infinity } } }, 65_536],
  [undefined, 16_384],
])('a data channel with %j sends frames of at most %i bytes', async (options, most) => {
  const frames = [];
  const dataChannel = Object.assign(new EventTarget(), { readyState: 'open', ordered: true, bufferedAmount: 0 });
  dataChannel.send = (frame) => {
    frames.push(frame.length);
    dataChannel.dispatchEvent(Object.assign(new Event('message'), { data: frame.slice().buffer }));
  };
  const [echo, message] = [rtcChannel(dataChannel, options), seeded('frames')(200_000)];
  await echo.send(message);
  expect(same(await echo.receive(), message)).toBe(true);
  expect(Math.max(...frames)).toBe(most);
});

test('a stream gets all the frames of a message in one write', async () => {
  const writes = [];
  const writev = (chunks, done) => {
    writes.push(chunks.map(({ chunk }) => chunk.length));
    done();
  };
  await streamChannel(new Duplex({ read() {}, writev })).send(new Uint8Array(2 * 65_536 + 5));
  expect(writes).toEqual([[4 + 5, 65_536, 65_536]]);
});

describe('a stream channel', () => {
  const frame = () => toFrames(Uint8Array.of(7))[0];

  test("frees a socket's own reads, unless another listener has them too", async () => {
    const [own, other] = await tcpSockets();
    const channel = streamChannel(own);
    const push = vi.spyOn(own, 'push');
    other.write(frame());
    expect(await channel.receive()).toEqual(Uint8Array.of(7));
    own.on('data', () => {});
    other.write(frame());
    expect(await channel.receive()).toEqual(Uint8Array.of(7));
    expect(push.mock.calls.map(([chunk]) => chunk.length)).toEqual([0, 5]);
  });

  test('leaves whole a read that a listener took before it left', async () => {
    const [own, other] = await tcpSockets();
    const first = once(own, 'data');
    const channel = streamChannel(own);
    other.write(frame());
    expect(await channel.receive()).toEqual(Uint8Array.of(7));
    expect((await first)[0]).toHaveLength(5);
  });

  test('leaves whole an array that was put back into a socket, or pushed by another stream', async () => {
    const [socket] = await tcpSockets();
    for (const stream of [socket, new Duplex({ read() {}, write() {} })]) {
      const array = frame();
      stream.unshift(array);
      expect(await streamChannel(stream).receive()).toEqual(Uint8Array.of(7));
      expect(array).toHaveLength(5);
    }
  });
});

describe('reassembly', () => {
  function reassemble(stream, cuts, maxMessageBytes) {
    const messages = [];
    const reassembler = new Reassembler(maxMessageBytes, (message) => messages.push(message));
    let at = 0;
    for (const length of [...cuts, stream.length]) {
      reassembler.push(stream.subarray(at, at + length));
      at += length;
    }
    return messages;
  }

  test('does not depend on where the stream is cut', () => {
    const property = fc.property(fc.array(fc.uint8Array()), fc.array(fc.nat(9)), (messages, cuts) => {
      expect(reassemble(Buffer.concat(messages.flatMap(toFrames)), cuts, 100)).toEqual(messages);
    });
    fc.assert(property, { seed: 1 });
  });

  test('turns any bytes into messages that frame to those bytes, or into LIMIT', () => {
    const streams = fc.array(fc.constantFrom(0, 0, 0, 0, 0, 1, 3, 255), { maxLength: 60, size: 'max' });
    const property = fc.property(streams, (bytes) => {
      let messages;
      try {
        messages = reassemble(Uint8Array.from(bytes), [], 300);
      } catch (error) {
        return error.code === 'LIMIT';
      }
      const framed = Buffer.concat(messages.flatMap(toFrames));
      return framed.every((byte, i) => byte === bytes[i]);
    });
    fc.assert(property, { seed: 2, numRuns: 1000 });
  });
});
