// Turns a table's public metadata into JSON, and refuses whatever JSON would lose or change on the way.
import { checkLength } from '../../records/limits.js';
import { utf8 } from '../../util/bytes.js';
import { OtError } from '../../util/errors.js';
import { MAX_METADATA_BYTES } from '../format/manifest.js';

const MAX_DEPTH = 100;

/** What a value is, if JSON cannot carry it. Its tag also names objects of another realm, such as a test runner's. */
function unfitKind(value: unknown): string | undefined {
  if (typeof value === 'number') return Number.isFinite(value) ? undefined : `${value}`;
  const kind = Object.prototype.toString.call(value).slice('[object '.length, -1);
  if (kind === 'Date') return Number.isNaN(Number(value)) ? 'invalid Date' : undefined;
  return ['Null', 'Boolean', 'String', 'Array', 'Object', 'URL'].includes(kind) ? undefined : kind;
}

/** No bytes stand for no metadata. A `Date` or a `URL` becomes its text, and a member that is undefined is left out. */
export function encodeMetadata(metadata: unknown): Uint8Array {
  if (metadata === undefined) return new Uint8Array();
  const depths = new Map<unknown, number>();
  let values = 0;
  const json = JSON.stringify(metadata, function (this: Record<string, unknown>, name, value) {
    // `value` has been through `toJSON`, which disguises a Buffer.
    const given = this[name];
    if (given === undefined && !Array.isArray(this)) return undefined;
    const kind = unfitKind(given) ?? unfitKind(value);
    if (kind) {
      const where = name ? `at ${JSON.stringify(name)}` : 'at its top';
      throw new TypeError(`metadata must be what JSON can hold, and has a value of type ${kind} ${where}`);
    }
    const depth = (depths.get(this) ?? 0) + 1;
    if (depth > MAX_DEPTH) throw new OtError('LIMIT', `the metadata is nested more than ${MAX_DEPTH} deep`);
    if (typeof value === 'object') depths.set(value, depth);
    // Each value takes a byte or more, so a huge one is refused before it is all written.
    checkLength(++values, MAX_METADATA_BYTES, () => 'the metadata');
    return value;
  });
  const bytes = utf8(json);
  checkLength(bytes.length, MAX_METADATA_BYTES, () => 'the metadata');
  return bytes;
}
