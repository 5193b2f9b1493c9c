// The names of the options that tables and replicas share, for `checkOptions`.

export const WORK_OPTIONS = 'signal onProgress';
export const KEY_OPTIONS = 'ignoreCase duplicates';
export const CSV_OPTIONS = 'delimiter headerLine quotes shortRows';
/** These say how text is read, so none applies to a saved table. */
export const TEXT_OPTIONS = `range format rows comment trim encoding missingKey ${CSV_OPTIONS}`;
/** These decide what table a file becomes, and each has a flag. */
export const READING_OPTIONS = `key value ${KEY_OPTIONS} ${TEXT_OPTIONS}`;
export const FILE_OPTIONS = `${READING_OPTIONS} settleMs onWarning ${WORK_OPTIONS}`;
