/// <reference lib="esnext.disposable" preserve="true" />

function define(object: object, key: symbol | undefined, value: () => unknown): void {
  if (key) Object.defineProperty(object, key, { value, configurable: true, writable: true });
}

/** Lets `await using` close an object, in the runtimes that have it. */
export function asyncDisposable<T extends { close(): unknown }>(object: T): T & AsyncDisposable {
  define(object, Symbol.asyncDispose, async () => void (await object.close()));
  return object as T & AsyncDisposable;
}

/** The same for an object that closes at once, which plain `using` can close too. */
export function disposable<T extends { close(): void } & Disposable & AsyncDisposable>(
  object: Omit<T, symbol> & { close(): void },
): T {
  define(object, Symbol.dispose, () => object.close());
  return asyncDisposable(object) as unknown as T;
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
