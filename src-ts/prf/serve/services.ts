// The OPRF's two services. Their code loads when one starts, so a server for lookups alone never runs it.

import type { Service } from '../../server/service.js';
import { wipe } from '../../util/bytes.js';
import { checkOptions } from '../../util/options.js';
import { copyKey, type DarkMatterKey, nextKey } from '../key.js';
import type { OprfHelperOptions } from '../oprf/helper.js';
import type { OprfSender } from '../oprf/sender.js';
import { checkTupleOptions, TUPLE_OPTIONS, type TupleOptions } from '../oprf/tuple-options.js';

export interface OprfSenderService extends Service {
  /** Changes to a new key, which needs a new id. Every session ends, and its tuples are dropped. */
  rotate(key: DarkMatterKey): void;
}

/**
 * Experimental, semi-honest, and on a weak PRF: a client that skips the input hash recovers the key in about ten
 * queries, and the sender cannot tell. This is the sender's side of the OPRF, for `startSender`'s `services`.
 * The server's `authorize` is asked before each batch of tuples, with `-/oprf` as the table and their number as `rows`.
 */
export function oprfSender(options: DarkMatterKey & TupleOptions): OprfSenderService {
  let key = copyKey('oprfSender', options, TUPLE_OPTIONS);
  checkTupleOptions(options);
  const { trustedClients, helperless, helperKnowsKey } = options;
  const running = new Set<OprfSender>();
  return {
    name: 'oprf',

    async start(context) {
      if (context.role !== 'sender') throw new TypeError('oprfSender is a service of startSender');
      const { senderEndpoint } = await import('./endpoints.js');
      const first = key;
      const { sender, accept } = await senderEndpoint(context, {
        ...first,
        trustedClients,
        helperless,
        helperKnowsKey,
      });
      if (key !== first) sender.rotate(key); // It changed while the kernels were loading.
      running.add(sender);
      function close(): void {
        running.delete(sender);
        sender.close();
      }
      // No query is ever half answered, and a client whose session ends opens another, so there is nothing to wait for.
      return { accept, drain: close, close };
    },

    rotate(given) {
      const next = nextKey(key.id, given);
      wipe(key.key);
      key = next;
      for (const sender of running) sender.rotate(key);
    },
  };
}

/**
 * Experimental and semi-honest: the helper's side of the OPRF on the Dark Matter weak PRF, for `startHelper`'s
 * `services`. A helper that can also enrol as a client learns the sender's key.
 */
export function oprfHelper(options: Pick<OprfHelperOptions, 'ticketMs' | 'maxTickets'> = {}): Service {
  checkOptions('oprfHelper', options, 'ticketMs maxTickets');
  return {
    name: 'oprf',
    async start(context) {
      if (context.role !== 'helper') throw new TypeError('oprfHelper is a service of startHelper');
      return (await import('./endpoints.js')).helperEndpoint(context, options);
    },
  };
}
