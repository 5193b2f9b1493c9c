import { OtError } from './errors.js';

/** What lookups take from the platform that some, such as React Native, have only with a polyfill. */
const FEATURES = {
  'crypto.getRandomValues': () => crypto.getRandomValues,
  TextEncoder: () => TextEncoder,
  TextDecoder: () => TextDecoder,
  DecompressionStream: () => DecompressionStream,
  'a whole URL': () => Object.assign(new URL('ws://a/#b'), { hash: '', search: 'c' }).href === 'ws://a/?c',
};

/** @throws {@link OtError} `UNSUPPORTED`, naming each that is missing. */
export function checkRuntime(...needed: (keyof typeof FEATURES)[]): void {
  const missing = needed.filter((name) => {
    try {
      return !FEATURES[name]();
    } catch {
      return true;
    }
  });
  if (missing.length > 0) throw new OtError('UNSUPPORTED', `this runtime lacks ${missing.join(', ')}: add a polyfill`);
}
