// Tells the user of what may have been misread. A warning names a line and the cure, and never quotes a key or a record.
import type { FileOptions } from './file-options.js';

const COMMENT = /^\s*(#|!|;|\/\/)/;

/** Advice for a line that starts as comments often do, or undefined for any other. */
export function commentAdvice(content: string, line: number): string | undefined {
  const marker = COMMENT.exec(content)?.[1];
  return marker && `line ${line} looks like a comment; to leave such lines out, set the comment option to "${marker}"`;
}

export class Warnings {
  readonly #emit: (message: string) => void;
  readonly #options: FileOptions;
  readonly #given = new Map<string, string>();

  constructor(path: string, options: FileOptions) {
    const { onWarning = (message) => process.emitWarning(message, { code: 'HELIX_OT_TABLE' }) } = options;
    this.#emit = (message) => onWarning(`${path}: ${message}`);
    this.#options = options;
  }

  /** Only the first warning of each kind is given. */
  once(kind: string, message: string): void {
    if (this.#given.has(kind)) return;
    this.#given.set(kind, message);
    this.#emit(message);
  }

  /** The warning about a comment, if there was one. It also explains many refusals. */
  get aboutComment(): string | undefined {
    return this.#given.get('comment');
  }

  /** A user who has set `comment`, even to nothing, has made the choice. */
  checkComment(content: string, line: number): void {
    const advice = this.#options.comment === undefined && commentAdvice(content, line);
    if (advice) this.once('comment', advice);
  }

  /** The same goes for `trim`. */
  checkSpace(what: string, text: string, line: number): void {
    if (this.#options.trim !== undefined || text.trim().length === text.length) return;
    this.once('space', `line ${line} has space around ${what}, which was kept; to drop it, set the trim option`);
  }
}
