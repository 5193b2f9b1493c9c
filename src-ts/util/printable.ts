/** Control characters, line separators, and the marks that reorder text. A tab is harmless, and stays. */
const UNSAFE = /(?!\t)[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;

/** Escapes what a terminal would obey. The escapes are JSON's, so a line of JSON keeps its meaning. */
export const printable = (text: string): string =>
  text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
