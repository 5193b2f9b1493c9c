// The names in the options that tables and replicas share, for the warning about any other.

export const WORK_OPTIONS = 'signal onProgress';
export const KEY_OPTIONS = 'ignoreCase duplicates';
const READING_OPTIONS = 'key value format rows comment trim encoding delimiter headerLine quotes shortRows settleMs';
export const FILE_OPTIONS = `${READING_OPTIONS} onWarning ${KEY_OPTIONS} ${WORK_OPTIONS}`;
