// Checks on what callers pass to the public API. Errors name the argument and never repeat its value.

/** A built-in getter of typed arrays. A subclass can override the property, but cannot mislead this. */
export const arrayGetter = <T>(name: PropertyKey): (() => T) =>
  Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Uint8Array.prototype), name)?.get as () => T;

const TYPE = /* @__PURE__ */ arrayGetter<string | undefined>(Symbol.toStringTag);

// `instanceof` would refuse an array from another realm, such as an iframe, `node:vm` or Jest's sandbox.
export const isBytes = (value: unknown): value is Uint8Array => TYPE.call(value) === 'Uint8Array';
export const isWords = (value: unknown): value is Uint32Array => TYPE.call(value) === 'Uint32Array';
export const isLongWords = (value: unknown): value is BigUint64Array => TYPE.call(value) === 'BigUint64Array';

/** Whether a value is an `ArrayBuffer` of any realm. A shared one is not. */
export const isArrayBuffer = (value: unknown): value is ArrayBuffer =>
  Object.prototype.toString.call(value) === '[object ArrayBuffer]';

/** Requires an `AbortSignal` of any realm, or none. */
export function checkSignal(signal: unknown): asserts signal is AbortSignal | undefined {
  if (signal !== undefined && typeof (signal as AbortSignal | null)?.throwIfAborted !== 'function') {
    throw new TypeError('signal must be an AbortSignal, and this one lacks throwIfAborted');
  }
}

/** Requires a `Uint8Array`, of exactly `length` bytes if that is given. */
export function checkBytes(name: string, value: unknown, length?: number): asserts value is Uint8Array {
  if (!isBytes(value)) throw new TypeError(`${name} must be a Uint8Array`);
  if (length !== undefined && value.length !== length) {
    throw new RangeError(`${name} must be ${length} bytes long, not ${value.length}`);
  }
}

/** Requires a flat batch of items of `itemBytes` each, and returns how many there are. */
export function countItems(name: string, value: unknown, itemBytes: number): number {
  checkBytes(name, value);
  if (value.length % itemBytes !== 0) {
    throw new RangeError(`${name} must be a multiple of ${itemBytes} bytes long, not ${value.length}`);
  }
  return value.length / itemBytes;
}

/** Requires a whole number from `min` to `max`. */
export function checkInteger(name: string, value: unknown, min: number, max: number): asserts value is number {
  if (typeof value !== 'number') throw new TypeError(`${name} must be a number`);
  if (!Number.isInteger(value) || value < min || value > max) {
    throw new RangeError(`${name} must be a whole number from ${min} to ${max}`);
  }
}

/** Requires `true`, `false` or nothing, so that the text "false" cannot switch something on. */
export function checkFlag(name: string, value: unknown): asserts value is boolean | undefined {
  if (value !== undefined && typeof value !== 'boolean') throw new TypeError(`${name} must be true or false`);
}

/** Requires one of a fixed set of settings. */
export function checkOneOf<T>(name: string, value: unknown, allowed: readonly T[]): asserts value is T {
  if (!allowed.includes(value as T)) throw new RangeError(`${name} must be one of: ${allowed.join(', ')}`);
}

/** Requires one string or a list of at least one, as for keys that are being rotated, and returns a list. */
export function listOf(name: string, value: unknown): string[] {
  const list = [value].flat();
  if (list.length > 0 && list.every((item) => typeof item === 'string')) return list;
  throw new TypeError(`${name} must be a string, or a list of at least one`);
}
