import type { Command } from 'commander';
import { HELPER_LIMITS, HELPER_MEMORY } from '../server/defaults.js';
import { oprfHelper } from '../services/oprf/index.js';
import { runServer } from './daemon.js';
import { OPRF_GROUP } from './oprf.js';
import { addServerOptions, type ServerFlags } from './server-options.js';
import { examples } from './terminal.js';
import { DURATION, measured, SIZE } from './units.js';

interface HelperFlags extends ServerFlags {
  maxMemory: number;
  ticketWait: number;
  sessionIdle: number;
  oprf?: boolean;
}

function helper(flags: HelperFlags): Promise<never> {
  return runServer('helper', flags, async (options) => {
    const { startHelper } = await import('../services/helper.js');
    const limits = { maxMemoryBytes: flags.maxMemory, ticketMs: flags.ticketWait, sessionIdleMs: flags.sessionIdle };
    const services = flags.oprf ? [oprfHelper({ ticketMs: flags.ticketWait })] : [];
    return { server: await startHelper({ ...options, ...limits, services }) };
  });
}

export function addHelper(program: Command): void {
  const command = program
    .command('helper')
    .summary('run the helper, which passes on the masked rows that a receiver draws')
    .description("Run the helper. Lookups are private only if the sender's operator neither runs it nor sees into it.");
  addServerOptions(command, 7411)
    .addOption(measured('--max-memory', SIZE, 'for all tickets, decks and sessions', HELPER_MEMORY.maxMemoryBytes))
    .addOption(measured('--ticket-wait', DURATION, 'how long a ticket waits for its deck', HELPER_LIMITS.ticketMs))
    .addOption(measured('--session-idle', DURATION, 'free a session left unused', HELPER_LIMITS.sessionIdleMs))
    .optionsGroup(OPRF_GROUP)
    .option('--oprf', "deal for the sender's OPRF")
    .addHelpText(
      'after',
      examples(
        'helix-ot helper --secret-file secret.txt',
        'helix-ot helper --host :: --port 443 --tls-cert chain.pem --tls-key key.pem --max-memory 8GiB',
      ),
    )
    .action(helper);
}
