import { connectOprf } from 'helix-ot/prf';

export default function evaluateBothWays({ sender, helper }) {
  return Promise.all(
    [helper, undefined].map(async (each) => {
      const oprf = await connectOprf({ sender, helper: each });
      const values = [...(await oprf.evaluateMany(['one', 'two']))];
      oprf.close();
      return { backend: oprf.backend, values };
    }),
  );
}
