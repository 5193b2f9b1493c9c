// Waits on something other than a channel, which `Peer` would bound.
import { OtError } from '../../util/errors.js';
import { Scope } from '../../util/scope.js';

/** Settles as `work` does, or with the signal's reason if that comes first. */
export function unlessAborted<T>(work: T | Promise<T>, signal?: AbortSignal, wait = new Scope()): Promise<T> {
  wait.follow(signal);
  return wait.race(work).finally(wait.end);
}

/** The same for an application's callback, which has no deadline of its own. `name` says which in a `TIMEOUT`. */
export function inTime<T>(name: string, work: T | Promise<T>, timeoutMs: number, signal: AbortSignal): Promise<T> {
  const wait = new Scope();
  const timer = setTimeout(() => wait.end(new OtError('TIMEOUT', `${name} took over ${timeoutMs} ms`)), timeoutMs);
  wait.defer(() => clearTimeout(timer));
  return unlessAborted(work, signal, wait);
}
