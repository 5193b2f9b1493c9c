// Figures for people.

/** With commas. `Intl` takes tens of milliseconds to start, which the page's thread cannot spare. */
export const whole = (value: number): string => `${Math.round(value)}`.replace(/\B(?=(\d{3})+$)/g, ',');

/** Three significant digits, in the largest of these units that fits. Each is 1,000 times the one before. */
function scaled(value: number, units: string[]): string {
  const rounded = Number(value.toPrecision(3));
  const power = Math.max(0, Math.min(Math.floor(Math.log10(rounded) / 3), units.length - 1));
  return `${Number((rounded / 1000 ** power).toPrecision(3))}\u00a0${units[power]}`;
}

export const bytes = (count: number): string => scaled(count, ['B', 'kB', 'MB', 'GB']);

export const amount = (count: number): string =>
  count < 1e6 ? whole(Number(count.toPrecision(3))) : scaled(count / 1e6, ['million', 'billion']);

/** A browser's clock is no finer than this. */
export const CLOCK_MS = 0.1;

export const duration = (ms: number): string =>
  ms < CLOCK_MS ? `< ${CLOCK_MS} ms` : scaled(Number(ms.toFixed(1)), ['ms', 's']);

export const plural = (count: number, noun: string): string => `${whole(count)} ${noun}${count === 1 ? '' : 's'}`;
