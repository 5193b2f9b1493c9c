const { Replica, Table } = require('helix-ot/server');

test('a build finishes under fake timers', async () => {
  jest.useFakeTimers();
  // With the clock running, every pause yields.
  let ticks = 0;
  jest.spyOn(performance, 'now').mockImplementation(() => (ticks += 20));
  const entries = Array.from({ length: 100 }, (_, i) => [`${i}`, 'ant']);
  const built = await Promise.all([Table.fromEntries(entries), Replica.fromEntries(entries)]);
  expect(built.map(({ count }) => count)).toEqual([100, 100]);
}, 60_000);
