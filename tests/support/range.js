/** The numbers below `length`, or what `each` makes of them. */
export const range = (length, each = (i) => i) => Array.from({ length }, (_, i) => each(i));
