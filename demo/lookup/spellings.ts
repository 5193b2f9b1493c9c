// Other spellings of a key that was not found. They are only offered: trying one unasked would show the servers a miss.

export interface Hint {
  text: string;
  spellings: string[];
}

/** English endings, each with what a base form may have in its place. The first that fits is used. */
const ENDINGS: [RegExp, string[]][] = [
  [/ie[sd]$/, ['y', 'ie']],
  [/(?<=[sxzho])es$/, ['', 'e']],
  [/(?<=[^s])s$/, ['']],
  [/([^aeiou])\1(ed|ing)$/, ['$1', '$1$1']],
  [/(?<=..)(ed|ing)$/, ['', 'e']],
];

export function baseFormHint(word: string): Hint {
  const typed = word.toLowerCase();
  const plain = typed.normalize('NFD').replace(/\p{Mark}/gu, '');
  const [ending, replacements] = ENDINGS.find(([ending]) => ending.test(plain)) ?? [/$/, []];
  const forms = [plain, ...replacements.map((replacement) => plain.replace(ending, replacement))];
  return { text: 'Try the base form, with no ending or accent.', spellings: forms.filter((form) => form !== typed) };
}

/** A file's keys may have either kind of apostrophe. */
export function apostropheHint(key: string): Hint | undefined {
  const other = /[‘’ʼ]/.test(key) ? key.replace(/[‘’ʼ]/g, "'") : key.replaceAll("'", '’');
  return other === key ? undefined : { text: 'Try the other apostrophe:', spellings: [other] };
}
