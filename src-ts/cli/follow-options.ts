// The flags by which a server follows published replicas.
import type { Command } from 'commander';
import type { Published } from '../replica/follow/follower.js';
import { UsageError } from './failure.js';
import { DURATION, measured } from './units.js';

export interface FollowFlags {
  follow?: string[];
  publisherKey?: string[];
  cache?: string;
  poll?: number;
}

/** Their heading in the help. */
export const REPLICA_GROUP = 'Replicas:';

export const repeated = (value: string, earlier: string[] = []): string[] => [...earlier, value];

export function addFollowOptions(command: Command, what: string): Command {
  return command
    .optionsGroup(REPLICA_GROUP)
    .option('--follow <source>', `${what}; may be repeated`, repeated)
    .option('--publisher-key <key>', 'what "publish" printed: one for all published sources, or one for each', repeated)
    .option('--cache <folder>', 'keep published files here, so that a restart downloads nothing')
    .addOption(measured('--poll', DURATION, 'how often each source is read (default: 1s)'));
}

/** Pairs each source with a flag's value. The flag is given once for all of them, or once for each. */
export function valuesFor(sources: string[], flag: string, values: string[] = []): string[] {
  if (sources.length === 0 && values.length > 0)
    throw new UsageError(`${flag} goes with --follow of a published source`);
  if (sources.length > 0 && values.length !== 1 && values.length !== sources.length) {
    throw new UsageError(`--follow of a published source needs ${flag}: one for all sources, or one for each`);
  }
  return sources.map((_, i) => values[i] ?? values[0]);
}

export function publishedOf(sources: string[], { publisherKey, cache }: FollowFlags): Published[] {
  const keys = valuesFor(sources, '--publisher-key', publisherKey);
  return sources.map((source, i) => ({ source, publisherKey: keys[i], cache }));
}
