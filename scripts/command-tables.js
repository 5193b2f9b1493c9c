// The tables of docs/reference/cli.md, made from the built command's own definitions.
import { pathToFileURL } from 'node:url';
import { fromRoot } from './build/files.js';

/** @typedef {import('commander').Command} Command */
/** @typedef {import('commander').Option} Option */

const BLOCK = /(<!-- Generated: (.+) -->\n)[\s\S]*?(<!-- End -->)/g;

/** @param {string} name */
const built = (name) => import(pathToFileURL(fromRoot(`dist/cli/${name}.js`)).href);

/** Help text as a cell of a Markdown table. @param {string} text */
const prose = (text) => text.replace(/[|<*$]/g, '\\$&').replace(/--[a-z][a-z-]*|\b[A-Z]+(_[A-Z]+)+\b/g, '`$&`');

/** @param {string} text */
const code = (text) => `\`${text.replaceAll('|', '\\|')}\``;

/** @param {string[]} heads @param {string[][]} rows */
const table = (heads, rows) =>
  `${[heads, heads.map(() => '---'), ...rows].map((row) => `| ${row.join(' | ')} |`).join('\n')}\n`;

/** A table for each of the help's groups. @param {Command} command @param {Option[]} options */
function flagTables(command, options) {
  const help = command.createHelp();
  const groupOf = (/** @type {Option} */ option) => (option.helpGroupHeading ?? 'Options:').replace(/:$/, '');
  return [...new Set(options.map(groupOf))].map((group) => {
    const members = options.filter((option) => groupOf(option) === group);
    return table(
      ['Flag', prose(group)],
      members.map((option) => [code(option.flags), prose(help.optionDescription(option))]),
    );
  });
}

/** Fills each block that lies between `<!-- Generated: NAME -->` and `<!-- End -->`. @param {string} page */
export async function withCommandTables(page) {
  const [{ program }, { EXIT_HELP }, { FILE_GROUP }] = await Promise.all(
    ['program', 'failure', 'table-options'].map(built),
  );
  /** @type {Command[]} */
  const commands = program.commands;
  const reader = /** @type {Command} */ (commands.find((command) => command.name() === 'sender'));
  const fileFlags = reader.options.filter((option) => option.helpGroupHeading === FILE_GROUP);
  const exitCodes = [...EXIT_HELP.matchAll(/^ {2}(.+?) {2}(.+)$/gm)].map(([, status, meaning]) => [status, meaning]);

  const blocks = new Map([
    [
      'commands',
      [
        table(
          ['Command', 'Does'],
          commands.map((command) => [code(command.name()), prose(command.summary())]),
        ),
      ],
    ],
    ['exit codes', [table(['Exit code', 'Means'], exitCodes)]],
    ['file flags', flagTables(reader, fileFlags)],
  ]);
  for (const command of commands) {
    const own = command.options.filter(
      (option) => !option.hidden && !fileFlags.some(({ flags }) => flags === option.flags),
    );
    const given = command.registeredArguments.map((argument) => [code(argument.name()), prose(argument.description)]);
    blocks.set(command.name(), [
      `${code(`helix-ot ${command.name()} ${command.usage()}`)}\n`,
      `${prose(command.description())}\n`,
      ...(given.length > 0 ? [table(['Argument', 'Is'], given)] : []),
      ...flagTables(command, own),
    ]);
  }

  const filled = page.replace(BLOCK, (_, start, name, end) => {
    const parts = blocks.get(name);
    if (!parts) throw new Error(`the command's reference has a block "${name}" that nothing fills`);
    blocks.delete(name);
    return `${start}\n${parts.join('\n')}\n${end}`;
  });
  if (blocks.size > 0) throw new Error(`the command's reference needs a block for: ${[...blocks.keys()].join(', ')}`);
  return filled;
}
