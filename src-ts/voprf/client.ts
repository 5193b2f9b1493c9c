// Mode `voprf` for a replica's receiver, on a module that is small enough for a page.
import { loadVoprfClientKernels, VOPRF_MODE_VOPRF } from '../kernels/generated/voprf_client.js';
import type { Backend } from '../kernels/kernels.js';
import { type Blinding, blind } from './blinding.js';
import { inputsOfHashes, NO_INFO } from './inputs.js';

export type { Blinding };

export interface VoprfClient {
  /**
   * Blinds inputs of 32 bytes each. `blinds`, 64 uniform bytes for each input, makes the request repeatable.
   * An invalid public key fails at `finalize`, as no proof holds for it.
   */
  blind(inputs: Uint8Array, publicKey: Uint8Array, blinds?: Uint8Array): Blinding;
}

export async function loadVoprfClient(backend?: Backend): Promise<VoprfClient> {
  const kernels = await loadVoprfClientKernels(backend);
  return {
    blind: (inputs, publicKey, blinds) =>
      blind(
        kernels,
        { mode: VOPRF_MODE_VOPRF, tweakedKey: publicKey, info: NO_INFO, party: 'sender' },
        inputsOfHashes(inputs),
        blinds,
      ),
  };
}
