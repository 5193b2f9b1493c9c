import { checkFlag } from '../../util/arguments.js';

/** Whom a sender serves, and how it lets them get tuples. */
export interface TupleOptions {
  /** States that every client follows the protocol. It is required, since one that cheats recovers the key. */
  trustedClients: true;
  /** Also serves clients that use no helper, by OT extension. That costs far more time and traffic for each query. */
  helperless?: boolean;
  /** Gives the helper the key itself, so that it can evaluate the PRF alone. A query is then half the size. */
  helperKnowsKey?: boolean;
}

export const TUPLE_OPTIONS = 'trustedClients helperless helperKnowsKey';

export function checkTupleOptions({ trustedClients, helperless, helperKnowsKey }: TupleOptions): void {
  checkFlag('helperless', helperless);
  checkFlag('helperKnowsKey', helperKnowsKey);
  if (trustedClients === true) return;
  throw new TypeError(
    'a client that cheats recovers the key of this OPRF in about ten queries: ' +
      'pass trustedClients: true if you trust every client, and otherwise use helix-ot/voprf or a replica',
  );
}
