import type { Command } from 'commander';
import { oprfHelper } from '../prf/serve/services.js';
import { HELPER_LIMITS, HELPER_MEMORY } from '../server/defaults.js';
import { runServer } from './daemon.js';
import { addFollowOptions, type FollowFlags, publishedOf } from './follow-options.js';
import { OPRF_GROUP } from './oprf.js';
import { addServerOptions, refuseIdleFlags, requireSecret, type ServerFlags } from './server-options.js';
import { examples } from './terminal.js';
import { DURATION, measured, SIZE, wholeNumber } from './units.js';

interface HelperFlags extends ServerFlags, FollowFlags {
  senderCa?: string;
  insecureSender?: boolean;
  threads?: number;
  maxMemory: number;
  ticketWait: number;
  sessionIdle: number;
  oprf?: boolean;
}

function helper(flags: HelperFlags): Promise<never> {
  // An http: URL could be either, so it is a sender's unless there is a publisher's key.
  const isSender = (source: string): boolean => (flags.publisherKey ? /^wss?:/i : /^(ws|http)s?:/i).test(source);
  const { follow: sources = [], senderCa: senderCaFile, insecureSender, poll: pollMs, threads } = flags;
  const follow = [
    ...sources.filter(isSender),
    ...publishedOf(
      sources.filter((source) => !isSender(source)),
      flags,
    ),
  ];
  return runServer('helper', flags, async (options) => {
    const { startHelper } = await import('../roles/helper.js');
    const limits = { maxMemoryBytes: flags.maxMemory, ticketMs: flags.ticketWait, sessionIdleMs: flags.sessionIdle };
    const services = flags.oprf ? [oprfHelper({ ticketMs: flags.ticketWait })] : [];
    return {
      server: await startHelper({
        ...options,
        secret: requireSecret(options),
        ...limits,
        services,
        follow,
        pollMs,
        cache: flags.cache,
        senderCaFile,
        insecureSender,
        threads,
      }),
    };
  });
}

export function addHelper(program: Command): void {
  const command = program
    .command('helper')
    .summary('run the helper, the second server of a private lookup')
    .description("Run the helper. Lookups are private only if the sender's operator neither runs it nor sees into it.");
  refuseIdleFlags(command, { '--follow': '--poll --cache --threads --sender-ca --insecure-sender' });
  addServerOptions(command, 7411)
    .addOption(measured('--max-memory', SIZE, 'for all tickets, decks and sessions', HELPER_MEMORY.maxMemoryBytes))
    .addOption(measured('--ticket-wait', DURATION, 'how long a ticket waits for its deck', HELPER_LIMITS.ticketMs))
    .addOption(measured('--session-idle', DURATION, 'free a session left unused', HELPER_LIMITS.sessionIdleMs));
  addFollowOptions(command, "a sender's URL, for all its replicas, or a published folder or its URL")
    .option('--sender-ca <file>', "PEM certificates to trust for a sender, in place of Node's bundled ones")
    .option('--insecure-sender', 'allow following a sender off loopback without TLS')
    .addOption(measured('--threads', wholeNumber(1, 1024), 'threads that scan (default: one less than the cores)'))
    .optionsGroup(OPRF_GROUP)
    .option('--oprf', "deal for the sender's OPRF")
    .addHelpText(
      'after',
      examples(
        'helix-ot helper --secret-file secret.txt',
        'helix-ot helper --secret-file secret.txt --follow wss://sender.example',
        'helix-ot helper --host :: --port 443 --tls-cert chain.pem --tls-key key.pem --max-memory 8GiB',
      ),
    )
    .action(helper);
}
