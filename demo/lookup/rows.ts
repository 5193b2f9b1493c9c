// Reads a record of JSON as rows of named cells, as they were written.

export type Row = [name: string, cell: string][];

/** A string, with the colon that makes it a name, or a number. */
const TOKEN = /"([^"\\]*(?:\\.[^"\\]*)*)"(\s*:)?|-?\d[\d.eE+-]*/g;

/**
 * `JSON.parse` rounds numbers, puts names such as "2020" first, and keeps only one of a repeated name. So each number
 * is quoted first, and each name gets its offset and a colon as a prefix.
 */
function parseAsWritten(json: string): unknown {
  JSON.parse(json); // Quoting would hide a malformed number.
  return JSON.parse(
    json.replace(TOKEN, (token, text, colon, offset) => {
      if (colon) return `"${offset}:${text}":`;
      return text === undefined ? `"${token}"` : token;
    }),
  );
}

const isObject = (value: unknown): value is object =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** A nested member is named by its path, as the --key flag would name it. */
function cellsOf(value: unknown, path: string[]): Row {
  if (typeof value !== 'object' || value === null) return [[path.join('.'), `${value}`]];
  const members = Object.entries(value);
  if (members.length === 0) return [[path.join('.'), JSON.stringify(value)]];
  return members.flatMap(([name, member]) => cellsOf(member, [...path, name.replace(/^\d+:/, '')]));
}

/** An object is one row, and an array of objects is the rows of a key that repeats. Any other record has none. */
export function rowsOf(record: string): Row[] | undefined {
  try {
    const rows = [parseAsWritten(record)].flat();
    return rows.length > 0 && rows.every(isObject) ? rows.map((row) => cellsOf(row, [])) : undefined;
  } catch {
    return undefined;
  }
}
