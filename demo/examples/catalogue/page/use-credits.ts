import { useEffect, useState } from 'react';

/**
 * The customer's balance, which another tab or device may spend too. It is asked for by the clock: asking when an item
 * arrives would tell a shop that spoils one item who had wanted it.
 */
export function useCredits(): number | undefined {
  const [credits, setCredits] = useState<number>();

  useEffect(() => {
    const ask = () =>
      fetch('/credits', { signal: AbortSignal.timeout(5000) })
        .then((response) => response.json())
        .then(setCredits, () => setCredits(undefined));
    ask();
    const timer = setInterval(ask, 1000);
    return () => clearInterval(timer);
  }, []);

  return credits;
}
