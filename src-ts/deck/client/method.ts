// Lookups by decks: which rows a call needs, what deck it asks for, and how its records are read.

import '../../lookup/preloaded.js';
import { type Answer, type Connection, type Method, type Query, wrongVersion } from '../../lookup/method.js';
import type { BatchOptions, TableInfo } from '../../lookup/types.js';
import type { Message } from '../../lookup/wire.js';
import { checkInteger } from '../../util/arguments.js';
import { concat, toHex, wipe } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { pacer } from '../../util/pace.js';
import { Scope } from '../../util/scope.js';
import { MAX_DRAWS, rowsPerLookup, withinLimits } from '../format/deck.js';
import { overheadOf, rowsFor } from '../format/layout.js';
import type { Batch, DealtDeck, DeckReader } from './deck-reader.js';
import { locateKey, unmaskRecord } from './keyed.js';
import { requestDeck } from './receiver.js';

const KEYS_PER_PAUSE = 256;

/** The rows that a call needs, and for each key what unmasks its three. */
interface Rows {
  indices: Uint32Array;
  maskKeys?: Uint8Array[];
}

const onlyReplicas = (option: string): OtError =>
  new OtError('UNSUPPORTED', `${option} needs a replica, and this table is served by decks`);

export function deckMethod(connection: Connection, table: Message<'table'>): Method {
  const { kernels, settings, retrieval } = connection;
  if (retrieval !== 'two-server') throw onlyReplicas(retrieval === 'one-server' ? 'oneServer' : 'localCopy');
  if (settings.publisherKey !== undefined) throw onlyReplicas('publisherKey');
  if (settings.expect?.maxAgeMs !== undefined) throw onlyReplicas('maxAgeMs');
  const { name, form, count, rows, rowBytes, allowance, ignoreCase } = table;
  if (!withinLimits(table)) {
    const message = `a table of ${rows} rows of ${rowBytes} bytes is outside this receiver's limits`;
    throw new OtError('LIMIT', message, 'sender');
  }
  if (rows !== rowsFor(form, count) || rowBytes < overheadOf(form)) {
    throw new OtError('BAD_MESSAGE', 'the sender announced a table whose sizes disagree', 'sender');
  }
  const kind = form === 'keyed' ? form : 'indexed';
  const info: TableInfo = {
    name,
    method: 'deck',
    public: false,
    version: toHex(table.version),
    kind,
    count,
    rows,
    rowBytes,
    allowance,
    ignoreCase,
  };
  const rowsEach = rowsPerLookup(table);
  const mostRows = Math.min(allowance, rows, MAX_DRAWS);

  function checkAllowance(lookups: number, allowed: number): void {
    if (Math.min(lookups * rowsEach, rows) <= allowed) return;
    const setting = allowed < mostRows ? "this call's allowance" : "the sender's allowance (--allowance)";
    const fit = `${Math.floor(allowed / rowsEach)} ${kind === 'keyed' ? 'keys' : 'records'}`;
    const cure = `ask for fewer, or raise ${setting} to ${lookups * rowsEach}`;
    throw new OtError('ALLOWANCE', `one deck allows ${fit}, not ${lookups}: ${cure}`);
  }

  /** Gives the rows that a call may draw. Its fillers count, so whether it is refused says nothing about its keys. */
  function allowanceFor(query: Query, options: BatchOptions): number {
    const { receipt, version, padTo = 0, allowance: asked = mostRows } = options;
    if (receipt !== undefined) throw onlyReplicas('receipt');
    if (version !== undefined && version.toLowerCase() !== info.version) throw wrongVersion();
    if (padTo > allowance) throw new OtError('ALLOWANCE', `padTo is over the sender's allowance of ${allowance}`);
    const allowed = query.single ? 1 : Math.min(asked, mostRows);
    checkAllowance(query.padded, allowed);
    return allowed;
  }

  async function rowsOf(query: Query, call: Scope): Promise<Rows> {
    if (!query.keys) return query;
    const [indices, maskKeys, pause] = [new Uint32Array(3 * query.count), [] as Uint8Array[], pacer()];
    try {
      for (const key of query.keys) {
        const located = locateKey(kernels, table, key);
        indices.set(located.indices, 3 * maskKeys.length);
        if (maskKeys.push(located.maskKey) % KEYS_PER_PAUSE === 0) await pause();
      }
      return { indices, maskKeys };
    } finally {
      call.defer(() => [indices, ...maskKeys].map((secret) => wipe(secret)));
    }
  }

  function answerOf(
    { reader, deck, batch }: { reader: DeckReader; deck: DealtDeck; batch: Batch },
    call: Scope,
    { maskKeys }: Rows,
    { signal, onProgress, padTo }: BatchOptions,
  ): Answer {
    const { first, end, slots } = batch;
    const steps = reader.read(deck, batch);

    // A repeated index waits for its filler, so that the application cannot act on it any sooner.
    async function arrival(lookups: number, report = onProgress): Promise<number> {
      for (;;) {
        signal?.throwIfAborted();
        reader.scope.check();
        const done = Math.min(Math.max(reader.opened, first), end) - first;
        report?.({ phase: 'draw', done, total: end - first });
        if (reader.opened >= end) return Infinity;
        if (done >= lookups * rowsEach) return Math.floor(done / rowsEach);
        await steps.take(signal);
      }
    }

    return {
      arrival,
      record(rank) {
        reader.scope.check();
        if (!maskKeys) return reader.record(slots[rank]);
        const three = concat([0, 1, 2].map((part) => reader.row(slots[3 * rank + part])));
        return unmaskRecord(kernels, table, three, maskKeys[rank]);
      },
      close(closed = () => {}) {
        call.defer(closed);
        // Leaving before the fillers have come would show the helper where they start.
        if (padTo && reader.opened < end) arrival(Infinity, () => {}).then(call.end, call.end);
        else call.end();
      },
    };
  }

  return {
    info,
    check: allowanceFor,

    async fetch(query, options) {
      const allowance = allowanceFor(query, options);
      const call = new Scope(connection.scope);
      call.follow(options.signal);
      try {
        const wanted = await rowsOf(query, call);
        const capacity = Math.min(query.padded * rowsEach, allowance);
        const kind = query.single ? 'helix' : 'priority';
        const plan = { layout: table, kind, allowance, capacity, indices: wanted.indices } as const;
        return answerOf(await requestDeck(connection, call, plan, options.onProgress), call, wanted, options);
      } catch (error) {
        call.end(error);
        call.check(); // An abort or a close that came first is the reason.
        throw error;
      }
    },

    async session(scope, { lookups = Math.max(1, Math.floor(Math.min(allowance, MAX_DRAWS) / rowsEach)), onProgress }) {
      if (connection.unconditional) throw new OtError('UNSUPPORTED', 'unconditional mode has no sessions');
      checkInteger('lookups', lookups, 1, MAX_DRAWS);
      checkAllowance(lookups, mostRows);
      const capacity = Math.min(rowsEach * lookups, rows);
      const plan = {
        layout: table,
        kind: 'session',
        allowance: capacity,
        capacity,
        indices: new Uint32Array(),
      } as const;
      const { reader, deck } = await requestDeck(connection, scope, plan, onProgress);
      // A session that has drawn every row of a small table needs the helper no more.
      deck.helper.scope.defer((reason) => reader.opened < rows && scope.end(reason));
      return {
        info,
        lookups,
        check: allowanceFor,
        async fetch(query, options) {
          const call = new Scope();
          const wanted = await rowsOf(query, call);
          if (scope.ended) call.end();
          scope.check();
          const batch = reader.draw(wanted.indices, query.padded * rowsEach);
          reader.ask(deck, batch);
          return answerOf({ reader, deck, batch }, call, wanted, options);
        },
      };
    },
  };
}
