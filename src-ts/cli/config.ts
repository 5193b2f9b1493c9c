// --config FILE: a JSON object of flags' values, which becomes arguments ahead of those that were typed.
import { parseArgs } from 'node:util';
import type { Command, Option } from 'commander';
import { readText } from '../files/disk.js';
import { checkOptions } from '../util/options.js';
import { UsageError } from './failure.js';

/** The member that holds a command's files. */
const FILES = 'files';

export function addConfig(command: Command): void {
  const help = `JSON with a member for each flag, such as {"port": 443}, and "${FILES}". A flag that is typed wins.`;
  command.optionsGroup('Options:').option('--config <file>', help);
}

/** The parser's own message is not passed on, since it quotes the file, which could be a secret named by mistake. */
async function readConfig(file: string): Promise<Record<string, unknown>> {
  const text = await readText(file);
  try {
    return JSON.parse(text);
  } catch (error) {
    const place = /at position \d+/.exec((error as Error).message);
    throw new UsageError(`${file} is not JSON${place ? `, ${place}` : ''}`);
  }
}

const isScalar = (value: unknown): boolean => typeof value === 'string' || typeof value === 'number';

const isTyped = ({ long, short }: Option, args: string[]): boolean =>
  args.some((arg) => arg.split('=')[0] === long || (short !== undefined && arg.startsWith(short)));

function argumentsOf(file: string, name: string, option: Option, value: unknown): string[] {
  if (typeof value === 'boolean' && !option.required) return value ? [`--${name}`] : [];
  const values = [value].flat();
  // Commander keeps only the last value of a flag that does not collect them.
  const fits = values.length < 2 || /(may|can) be repeated/.test(option.description);
  if ((option.required || option.optional) && fits && values.every(isScalar)) {
    return values.map((item) => `--${name}=${item}`);
  }
  const kind = option.required || option.optional ? 'text or a number' : 'true or false';
  throw new UsageError(`${file}: "${name}" must be ${kind}${fits ? '' : ', not a list'}`);
}

/** The arguments to parse, with those of the subcommand's config file filled in. */
export async function withConfig(program: Command, [commandName, ...args]: string[]): Promise<string[]> {
  const command = program.commands.find((candidate) => candidate.name() === commandName);
  const options = new Map(command?.options.map((option) => [option.name(), option]));
  const file = parseArgs({ args, options: { config: { type: 'string' } }, strict: false }).values.config;
  if (!options.delete('config') || typeof file !== 'string') return commandName ? [commandName, ...args] : [];

  const config = await readConfig(file);
  checkOptions(file, config, [...options.keys(), FILES].join(' '));
  const { [FILES]: files = [], ...values } = config;
  if (![files].flat().every(isScalar)) throw new UsageError(`${file}: "${FILES}" must be a list of files`);
  const flags = Object.entries(values).flatMap(([name, value]) => {
    const negation = value === false && options.has(`no-${name}`);
    const option = options.get(name) as Option;
    const twins = [...options.values()].filter((other) => other.attributeName() === option.attributeName());
    if (twins.some((twin) => isTyped(twin, args))) return [];
    return negation ? [`--no-${name}`] : argumentsOf(file, name, option, value);
  });
  // The last of these keeps a flag whose value is optional from taking a typed file for it.
  return [commandName, ...[files].flat().map(String), ...flags, `--config=${file}`, ...args];
}
