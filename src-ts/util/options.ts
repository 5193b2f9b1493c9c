/** How unlike two names are: the share of their pairs of neighbouring letters that only one of them has. */
function distance(a: string, b: string): number {
  const [ours, theirs] = [a, b].map((name) =>
    Array.from(` ${name}`, (_, i) => ` ${name} `.toLowerCase().slice(i, i + 2)),
  );
  return new Set([...ours, ...theirs]).size / (new Set(ours).size + new Set(theirs).size);
}

/**
 * Refuses an option that a call does not know, and names the nearest that it does. Ignoring one could switch off a guard.
 * @param known The names of the options, with spaces between them.
 */
export function checkOptions(entry: string, options: unknown, known: string): void {
  if (options === undefined) return;
  if (typeof options !== 'object' || !options || Symbol.iterator in options) {
    throw new TypeError(`the options of ${entry} must be an object`);
  }
  const names = known.split(' ').filter(Boolean);
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined || names.includes(name)) continue;
    const [nearest] = names.sort((a, b) => distance(name, a) - distance(name, b));
    const advice = nearest ? `The nearest is "${nearest}".` : 'It takes none.';
    throw new TypeError(`${entry} has no option ${JSON.stringify(name)}. ${advice}`);
  }
}

/**
 * Refuses an option that cannot apply because another is missing. `false` counts as missing.
 * @param needs For each option that others depend on, the names of those others, with spaces between them.
 */
export function checkNeeds(options: object, needs: Record<string, string>): void {
  const has = (name: string): boolean => ((options as Record<string, unknown>)[name] ?? false) !== false;
  for (const [needed, names] of Object.entries(needs)) {
    const idle = has(needed) ? undefined : names.split(' ').find(has);
    if (idle) throw new TypeError(`${idle} needs ${needed}`);
  }
}
