/// <reference lib="esnext.disposable" preserve="true" />

/** Lets `using` and `await using` close an object, in the runtimes that have them. */
export function disposable<T extends { close(): void } & Disposable & AsyncDisposable>(
  object: Omit<T, symbol> & { close(): void },
): T {
  const define = (key: symbol | undefined, value: () => unknown): void => {
    if (key) Object.defineProperty(object, key, { value, configurable: true, writable: true });
  };
  define(Symbol.dispose, () => object.close());
  define(Symbol.asyncDispose, async () => object.close());
  return object as T;
}

/** {@link disposable}, for a class. */
export abstract class Closable implements Disposable, AsyncDisposable {
  declare [Symbol.dispose]: () => void;
  declare [Symbol.asyncDispose]: () => Promise<void>;

  constructor() {
    disposable<Closable>(this);
  }

  abstract close(): void;
}
