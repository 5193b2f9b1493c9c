import { utf8 } from '../util/bytes.js';
import { OtError } from '../util/errors.js';
import type { Scope } from '../util/scope.js';
import { MAX_TEXT_BYTES } from './codec.js';

export type TokenSource = string | (() => string | Promise<string>);

export function checkToken(token: unknown): string {
  if (typeof token !== 'string') throw new TypeError('token must be a string, or a function that returns one');
  if (utf8(token).length > MAX_TEXT_BYTES) throw new RangeError(`token must be at most ${MAX_TEXT_BYTES} bytes`);
  return token;
}

/** Asks the application for its token, and does not wait for ever. */
export async function tokenOf(source: TokenSource, scope: Scope, timeoutMs: number): Promise<string> {
  const late = (): OtError => new OtError('TIMEOUT', `the token took over ${timeoutMs} ms`);
  return checkToken(typeof source === 'function' ? await scope.raceFor(source(), timeoutMs, late) : source);
}
