// Counts, durations and sizes, as they are typed in flags and shown to people.
import { InvalidArgumentError, Option } from 'commander';
import { MAX_TIMEOUT_MS } from '../util/deadline.js';

/** A kind of quantity. Its units go from small to large. */
export interface Measure {
  name: string;
  units: Record<string, number>;
  min: number;
  max: number;
  advice: string;
}

export const wholeNumber = (min: number, max: number): Measure => ({
  name: 'n',
  units: { '': 1 },
  min,
  max,
  advice: `Give a whole number from ${min} to ${max}.`,
});

export const COUNT = wholeNumber(1, 2 ** 31 - 1);
export const PORT = wholeNumber(0, 65_535);

export const DURATION: Measure = {
  name: 'time',
  units: { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 },
  min: 1,
  max: MAX_TIMEOUT_MS,
  advice: 'Give a time of up to 24 days with its unit, such as 500ms, 30s, 5m, 2h or 1d.',
};

/** A quota's period sets no timer, so it may be longer than other times. */
export const PERIOD: Measure = {
  ...DURATION,
  max: 3660 * DURATION.units.d,
  advice: 'Give a time of up to 3660 days with its unit, such as 30s, 5m, 2h or 30d.',
};

export const SIZE: Measure = {
  name: 'size',
  units: { '': 1, kB: 1e3, KiB: 2 ** 10, MB: 1e6, MiB: 2 ** 20, GB: 1e9, GiB: 2 ** 30 },
  min: 1,
  max: Number.MAX_SAFE_INTEGER,
  advice: 'Give a whole number of bytes, kB, MB, GB, KiB, MiB or GiB, such as 512MiB.',
};

function parse(text: string, { units, min, max, advice }: Measure): number {
  const [, digits, unit] = /^(\d+)([a-z]*)$/i.exec(text) ?? [];
  const value = Number(digits) * units[unit];
  if (!(value >= min && value <= max)) throw new InvalidArgumentError(advice);
  return value;
}

/** A flag that takes a quantity. Its default is shown as it would be typed. */
export function measured(flag: string, measure: Measure, description: string, byDefault?: number): Option {
  const option = new Option(`${flag} <${measure.name}>`, description).argParser((text) => parse(text, measure));
  if (byDefault === undefined) return option;
  const [unit, size] = Object.entries(measure.units).findLast(([, size]) => byDefault % size === 0) ?? ['', 1];
  return option.default(byDefault, `${byDefault / size}${unit}`);
}

/** Three significant digits, in powers of 1,000. */
export function formatBytes(bytes: number): string {
  const rounded = Number(bytes.toPrecision(3));
  const power = Math.min(Math.floor(Math.log10(rounded || 1) / 3), 4);
  return `${rounded / 1000 ** power} ${['B', 'kB', 'MB', 'GB', 'TB'][power]}`;
}
