/**
 * Lets an async generator skip its own machinery, which costs more than a short record does. While the generator is
 * at rest, `next` first asks `take`, which returns what the generator would yield next if that needs no waiting.
 */
export function withShortcut<T extends object>(
  generator: AsyncGenerator<T>,
  take: () => T | undefined,
): AsyncGenerator<T> {
  const [resume, leave] = [generator.next.bind(generator), generator.return.bind(generator)];
  let running = 0;
  generator.next = () => {
    try {
      const value = running ? undefined : take();
      if (value) return Promise.resolve({ value, done: false });
    } catch (error) {
      return generator.throw(error);
    }
    running++;
    return resume().finally(() => running--);
  };
  generator.return = (value) => {
    running++;
    return leave(value);
  };
  return generator;
}
