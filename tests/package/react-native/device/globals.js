// The globals that React Native adds to Hermes. Timers and sockets are the test's, which reads what is printed here and
// answers by calling `hear`.
import { AbortController, AbortSignal } from 'abort-controller/dist/abort-controller';

const listeners = new Map();
let lastId = 0;

export const tell = (message) => globalThis.print(`\n@${JSON.stringify(message)}`);

class WebSocket {
  readyState = 0;
  binaryType = 'blob';
  #id = ++lastId;
  #handlers = { open: [], message: [], error: [], close: [] };

  constructor(url) {
    listeners.set(this.#id, (type, bytes) => {
      if (type !== 'message') this.readyState = type === 'open' ? 1 : 3;
      for (const handler of this.#handlers[type]) handler({ data: bytes && Uint8Array.from(bytes).buffer });
    });
    tell({ id: this.#id, dial: url });
  }

  addEventListener(type, handler) {
    this.#handlers[type].push(handler);
  }

  send(bytes) {
    tell({ id: this.#id, send: Array.from(bytes) });
  }

  close() {
    tell({ id: this.#id, close: true });
  }
}

/** React Native's own URL has little more than this. */
class URL {
  constructor(href) {
    this.href = href;
  }

  get protocol() {
    throw new Error('URL.protocol is not implemented');
  }
}

Object.assign(globalThis, {
  AbortController,
  AbortSignal,
  URL,
  WebSocket,
  window: globalThis,
  self: globalThis,
  performance: { now: Date.now },
  queueMicrotask: (task) => void Promise.resolve().then(task),
  setTimeout(task, ms = 0) {
    listeners.set(++lastId, task);
    tell({ id: lastId, wait: ms });
    return lastId;
  },
  clearTimeout: (id) => listeners.delete(id),
  hear: (id, ...event) => void listeners.get(id)?.(...event),
});
globalThis.unpatched = { AbortController, URL };

// React Native replaces the old engine's Promise with one that has this.
Promise.allSettled = (promises) =>
  Promise.all(
    promises.map((promise) =>
      Promise.resolve(promise).then(
        (value) => ({ status: 'fulfilled', value }),
        (reason) => ({ status: 'rejected', reason }),
      ),
    ),
  );
