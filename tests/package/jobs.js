// The jobs that app/jobs.js takes, and what each should give.
import { createCipheriv } from 'node:crypto';
import { ristretto255_oprf } from '@noble/curves/ed25519.js';
import { expect, inject } from 'vitest';
import { darkMatter } from '../../dist/prf.js';

const { sender, replicaSender, helper, senderKey, helperKey } = inject('packed').servers;

export const lookUp = (options) => ({ name: 'lookUp', argument: { sender, replicaSender, helper, ...options } });
export const sealedLookUp = () => lookUp({ senderKey, helperKey });
export const lookUpKeys = (options, keys) => ({ name: 'lookUpKeys', argument: { options, keys } });

/** The tables are in app/serve.js. */
export const found = (backend) => ({
  backend,
  helix: 'record 777',
  priority: ['record 999', 'record 0', 'record 5'],
  keyed: ['value 42', null],
  replica: ['value 42', null],
  localCopy: ['value 42', null],
  oneServer: ['value 42', null],
  publicTable: ['value 42', null],
});

export const CANNOT_SEAL = {
  failure: { isOtError: true, code: 'UNSUPPORTED', message: expect.stringMatching(/sealed link.*WebAssembly/) },
};

export const useEntryPoints = () => ({ name: 'useEntryPoints' });

export async function entryPointResults(backend) {
  const filled = (length, byte) => new Uint8Array(length).fill(byte);
  const prf = await darkMatter({ key: filled(96, 1), id: filled(32, 2) });
  const { voprf } = ristretto255_oprf;
  const { secretKey } = voprf.deriveKeyPair(filled(32, 6), Buffer.from('key'));
  return {
    voprf: { backend, value: [...voprf.evaluate(secretKey, Buffer.from('hello'))] },
    circuits: ['1', '1'],
    core: { backend, message: 'cat' },
    ot: { base: 'yes', extension: 'no!' },
    prf: { backend, value: [...prf.evaluate('hello')] },
    primitives: {
      backend,
      value: [...createCipheriv('aes-128-ctr', filled(16, 3), filled(16, 4)).update(filled(40, 5))],
    },
  };
}
