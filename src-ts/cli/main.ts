// Runs the helix-ot command on this process's arguments.
import { withConfig } from './config.js';
import { fail } from './failure.js';
import { program } from './program.js';

// A write reports its own failure to its caller. Without a listener, a closed log pipe would also crash a server.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

let json = process.argv.includes('--json');
program.hook('preAction', (_program, command) => {
  json = command.opts().json === true;
});
withConfig(program, process.argv.slice(2))
  .then((args) => program.parseAsync(args, { from: 'user' }))
  .catch((error) => fail(error, json));
