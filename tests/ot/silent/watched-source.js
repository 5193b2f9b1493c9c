// Stands in for src-ts/ot/source.ts, and shows a test the state from which Ferret starts:
//   vi.mock('../../../src-ts/ot/source.js', async (real) => (await import('./watched-source.js')).watching(await real()));

/** What each role last got from SoftSpoken. `onStart` is called once the sender has its part. */
export const start = { onStart() {} };

export const watching = (source) => ({
  ...source,
  async fillFrom(party, base, rows, choices) {
    await source.fillFrom(party, base, rows, choices);
    if (party.role === 'receiver') {
      start.choices = choices.slice();
    } else {
      Object.assign(start, { eid: party.eid, delta: party.delta.slice(), q: rows.slice() });
      start.onStart();
    }
  },
});
