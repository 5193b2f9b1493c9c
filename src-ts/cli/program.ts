// The helix-ot command. Each subcommand loads what it needs only when it runs.
import { createRequire } from 'node:module';
import { Command } from 'commander';
import { addBuildNative } from './build-native.js';
import { addConfig } from './config.js';
import { addDemo } from './demo/command.js';
import { EXIT_HELP } from './failure.js';
import { addGet } from './get.js';
import { addHelper } from './helper.js';
import { addKeygen } from './keygen.js';
import { addPack } from './pack.js';
import { addPublish } from './publish.js';
import { addSender } from './sender.js';
import { examples, printable } from './terminal.js';
import { addWorker } from './worker.js';

export const program = new Command('helix-ot')
  .description('Serve a file, and fetch its records without the servers learning which.')
  .version(createRequire(import.meta.url)('../../package.json').version)
  .exitOverride()
  .configureOutput({ outputError: (text, write) => write(text.split('\n').map(printable).join('\n')) })
  .addHelpText(
    'after',
    examples(
      'export HELIX_OT_SECRET=$(openssl rand -hex 32)',
      'helix-ot helper --port 7411 &',
      'helix-ot sender cities.csv --key name --port 7410 --helper ws://127.0.0.1:7411 &',
      'helix-ot get --sender ws://127.0.0.1:7410 --helper ws://127.0.0.1:7411 Oslo',
    ),
  )
  .addHelpText('after', EXIT_HELP);

addDemo(program);
addPack(program);
addPublish(program);
addSender(program);
addHelper(program);
addWorker(program);
addGet(program);
addKeygen(program);
addBuildNative(program);

for (const command of program.commands)
  if (['publish', 'sender', 'helper', 'worker'].includes(command.name())) addConfig(command);
