// The OPRF's three roles joined in memory, with every message open to a test.
import { createOprfClient, createOprfHelper, createOprfSender } from 'helix-ot/prf';
import { onTestFinished } from 'vitest';
import { seeded } from '../support/bytes.js';
import { model } from './model.js';
import { tappedPair } from './tamper.js';

const NAMES = 'hello welcome request order dealt granted claim seed transfer query answer challenge proof'.split(' ');

export const nameOf = (message) => NAMES[message[0] - 64] ?? 'refusal';
export const u32 = (value) => new Uint8Array(Uint32Array.of(value).buffer);
export const message = (name, ...fields) =>
  new Uint8Array(Buffer.concat([Uint8Array.of(64 + NAMES.indexOf(name)), ...fields]));

export function keyFrom(seed, params = 'DM384') {
  const random = seeded(seed);
  return { key: random(Number(params.slice(2)) / 4), id: random(32), params };
}

const models = new Map();
export function modelOf({ id, params }) {
  if (!models.has(params + id)) models.set(params + id, model(params, id));
  return models.get(params + id);
}

/** `mode` is masked-key, known-key or helperless. `world.pass` may be replaced at any time. */
export async function roles({ mode = 'masked-key', params, backend, timeoutMs, authorize, ...options } = {}) {
  const key = keyFrom('oprf', params);
  const world = { key, log: [], outcomes: [], pass: (bytes) => [bytes] };
  const dial = (serve) => () => {
    const [near, far] = tappedPair((bytes) => {
      world.log.push(bytes);
      return world.pass(bytes);
    });
    world.outcomes.push(serve(far));
    return near;
  };
  const helped = mode !== 'helperless';
  const helper = await createOprfHelper({ backend, timeoutMs, ...options.helper });
  const sender = await createOprfSender({
    ...key,
    trustedClients: true,
    backend,
    timeoutMs,
    helper: helped ? dial(helper.serveSender) : undefined,
    helperKnowsKey: mode === 'known-key',
    ...options.sender,
  });
  const dials = { sender: dial((end) => sender.serve(end, { authorize })), helper: dial(helper.serveClient) };
  onTestFinished(() => {
    sender.close();
    helper.close();
  });
  return Object.assign(world, {
    sender,
    helper,
    dials,
    connect: (more) =>
      createOprfClient({ ...dials, helper: helped ? dials.helper : undefined, backend, timeoutMs, ...more }),
    value: (input) => modelOf(key).evaluate(key.key, input),
    sent: (name) => world.log.filter((bytes) => nameOf(bytes) === name),
  });
}
