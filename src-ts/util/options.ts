/** Options built from outside data must not fill the log, or this set. */
const MAX_WARNINGS = 100;
const warned = /* @__PURE__ */ new Set<string>();

/** How unlike two names are: the share of their pairs of neighbouring letters that only one of them has. */
function distance(a: string, b: string): number {
  const [ours, theirs] = [a, b].map((name) =>
    Array.from(` ${name}`, (_, i) => ` ${name} `.toLowerCase().slice(i, i + 2)),
  );
  return new Set([...ours, ...theirs]).size / (new Set(ours).size + new Set(theirs).size);
}

/**
 * Warns once of each option that an entry point does not know, and names the nearest that it does. It never throws,
 * since a program that passes such an option has to keep working.
 * @param known The names of the options, with spaces between them.
 */
export function warnOfUnknownOptions(entry: string, options: unknown, known: string): void {
  if (typeof options !== 'object' || !options) return;
  // An array in place of the options earns one warning, and not one for each of its items.
  for (const [name, value] of Object.entries(Symbol.iterator in options ? { 0: 0 } : options)) {
    const names = known.split(' ');
    if (value === undefined || names.includes(name)) continue;
    const [nearest] = names.sort((a, b) => distance(name, a) - distance(name, b));
    const warning = `helix-ot: ${entry} ignores the unknown option "${name}". The nearest known one is "${nearest}".`;
    if (warned.has(warning) || warned.size >= MAX_WARNINGS) continue;
    warned.add(warning);
    console.warn(warning);
  }
}
