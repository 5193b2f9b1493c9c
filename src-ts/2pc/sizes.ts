// How a circuit's work is divided. Both parties must have the same numbers.

/** The most ANDs, and the most gates of any kind, in a chunk. */
export const CHUNK = { ands: 2 ** 15, gates: 2 ** 20 };

/** How many batches of triples may be under way at once. Each has a name of its own on the link. */
export const BATCHES_AHEAD = 3;

/** A cheat fills a bucket with leaky triples with a chance of at most 2^-40. */
const STATISTICAL_BITS = 40;

/** A batch has `rows` of `count` leaky triples, and makes `count` good ones. */
export interface Shape {
  rows: number;
  count: number;
}

/** The cheapest batch that makes at least this many triples, and has 2^rows count^(rows - 1) >= 2^40. */
export function shapeFor(triples: number): Shape {
  const shapes = Array.from({ length: STATISTICAL_BITS - 2 }, (_, i) => {
    const rows = i + 3;
    // Engines round powers differently, so only whole numbers settle the least count.
    let least = Math.floor(2 ** ((STATISTICAL_BITS - rows) / (rows - 1)));
    while (BigInt(least) ** BigInt(rows - 1) < 1n << BigInt(STATISTICAL_BITS - rows)) least++;
    return { rows, count: Math.max(triples, least) };
  });
  return shapes.reduce((best, shape) => (shape.rows * shape.count < best.rows * best.count ? shape : best));
}
