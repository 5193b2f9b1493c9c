// The parts of the framework that the polyfills use. The test fills `entropy` with random base64.
export const Platform = { OS: 'android', Version: 34 };
export const NativeModules = {};

function getRandomBase64(bytes) {
  const length = 4 * Math.ceil(bytes / 3);
  if (globalThis.entropy.length < length) throw new Error('the test gave too little entropy');
  const taken = globalThis.entropy.slice(0, length);
  globalThis.entropy = globalThis.entropy.slice(length);
  return taken;
}

export const TurboModuleRegistry = { getEnforcing: () => ({ getRandomBase64 }) };
