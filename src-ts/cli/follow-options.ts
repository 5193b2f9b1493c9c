// The flags by which a server follows published replicas.
import { existsSync, readFileSync } from 'node:fs';
import type { Command } from 'commander';
import { readText } from '../files/disk.js';
import type { Published } from '../replica/follow/follower.js';
import { OtError } from '../util/errors.js';
import { UsageError } from './failure.js';
import { refuseIdleFlags, repeatable } from './server-options.js';
import { DURATION, measured } from './units.js';

export interface FollowFlags {
  follow?: string[];
  publisherKey?: string[];
  followHeaders?: string[];
  cache?: string;
  poll?: number;
  nats?: string;
  natsCreds?: string;
  natsCa?: string;
  natsCert?: string;
  natsKey?: string;
  insecureNats?: boolean;
}

const NATS_LOGIN = 'HELIX_OT_NATS_LOGIN';

/** Their heading in the help. */
export const REPLICA_GROUP = 'Replicas:';

export function addFollowOptions(command: Command, what: string): Command {
  const needs = { '--follow': '--nats', '--nats': '--nats-creds --nats-ca --nats-cert --nats-key --insecure-nats' };
  return refuseIdleFlags(command, needs)
    .optionsGroup('Shards:')
    .option(
      '--nats <url>',
      "the NATS bus between a server and the workers that hold its shards; never the other server's",
    )
    .option('--nats-creds <file>', `NATS credentials (or USER:PASSWORD, or a token, in ${NATS_LOGIN})`)
    .option('--nats-ca <file>', 'PEM certificates to trust for the bus')
    .option('--nats-cert <file>', 'a PEM certificate to show the bus')
    .option('--nats-key <file>', "that certificate's PEM key")
    .option('--insecure-nats', 'allow a bus off loopback without TLS')
    .optionsGroup(REPLICA_GROUP)
    .option('--follow <source>', `${what}; may be repeated`, repeatable)
    .option(
      '--publisher-key <key>',
      'what "publish" printed, OLD,NEW while that changes, or a file of keys; may be repeated for each published source',
      repeatable,
    )
    .option(
      '--follow-headers <file>',
      'lines of "Name: value" to send to a private host; may be repeated for each published source',
      repeatable,
    )
    .option('--cache <folder>', 'keep what is followed here, so that a restart downloads nothing')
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

/** The keys themselves, or a file of them, which is read at each poll. */
function publisherKeysOf(value: string): Published['publisherKey'] {
  const keysIn = (text: string): string[] => text.trim().split(/[\s,]+/);
  return existsSync(value) ? () => keysIn(readFileSync(value, 'utf8')) : keysIn(value);
}

/** No error quotes the file, which holds a credential. */
async function readHeaders(file: string): Promise<Record<string, string>> {
  const lines = (await readText(file)).trim().split(/\s*\n\s*/);
  const headers = lines.map((line) => /^([\w-]+):\s*([ -~]+)$/.exec(line)?.slice(1));
  if (headers.includes(undefined)) throw new OtError('BAD_TABLE', `each line of ${file} must look like "Name: value"`);
  return Object.fromEntries(headers as string[][]);
}

/** A password or a token comes from the environment, since anyone on the machine can read a process's arguments. */
function withLogin(url: string): string {
  if (url.includes('@'))
    throw new UsageError(`--nats takes no password or token: set ${NATS_LOGIN}, or give --nats-creds`);
  const login = process.env[NATS_LOGIN]?.trim();
  if (login === '') throw new UsageError(`${NATS_LOGIN} is empty`);
  // Only the first colon parts a user from a password.
  return login ? url.replace('://', () => `://${encodeURIComponent(login).replace('%3A', ':')}@`) : url;
}

export function publishedOf(sources: string[], flags: FollowFlags): Published[] {
  const { publisherKey, followHeaders, cache, nats: url, insecureNats: insecure } = flags;
  const { natsCreds: credsFile, natsCa: caFile, natsCert: certFile, natsKey: keyFile } = flags;
  if (url !== undefined && sources.length < (flags.follow?.length ?? 0)) {
    throw new UsageError('with --nats, follow the publisher and not a sender, whose replicas would be held here whole');
  }
  const keys = valuesFor(sources, '--publisher-key', publisherKey);
  const files = followHeaders && valuesFor(sources, '--follow-headers', followHeaders);
  return sources.map((source, i) => ({
    source,
    publisherKey: publisherKeysOf(keys[i]),
    headers: files && (() => readHeaders(files[i])),
    cache,
    nats: url === undefined ? undefined : { url: withLogin(url), credsFile, caFile, certFile, keyFile, insecure },
  }));
}
