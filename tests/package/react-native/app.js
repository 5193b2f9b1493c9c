// An app whose polyfills are the manual's recipe, which the test writes to polyfills.js.
import { tell } from './device/globals';
// The last Hermes that comes as a program is older than React Native's, which has these itself.
import 'core-js/actual/array/at';
import 'core-js/actual/array/find-last';
import 'core-js/actual/typed-array/at';
import './polyfills';
import { connect, text } from 'helix-ot';

async function lookUp(options, keys) {
  const { signal } = new AbortController();
  const receiver = await connect({ ...options, decode: text, signal, timeoutMs: 120_000 });
  try {
    return { backend: receiver.backend, records: await receiver.lookupMany(keys, { signal }) };
  } finally {
    await receiver.close();
  }
}

/** @param without Globals to take away meanwhile, as if their polyfills were missing. */
globalThis.run = (options, keys, without) => {
  const kept = Object.fromEntries(without.map((name) => [name, globalThis[name]]));
  for (const name of without) globalThis[name] = globalThis.unpatched[name];
  lookUp(options, keys)
    .catch(({ code, message }) => ({ code, message }))
    .then((outcome) => {
      Object.assign(globalThis, kept);
      tell({ outcome });
    });
};
