import { readFile } from 'node:fs/promises';

/**
 * The words of a file that has one on each line. A line that begins with "# " is a comment.
 * @param {string} path
 * @param {string} encoding
 */
export async function readWords(path, encoding) {
  const bytes = await readFile(path);
  // Without `fatal`, an accented word in another encoding would be garbled, and then never be found.
  const decoder = new TextDecoder(encoding, { fatal: true });
  let text;
  try {
    // Node 20 takes Windows-1252 for Latin-1 unless it is asked to stream.
    text = decoder.decode(bytes, { stream: true }) + decoder.decode();
  } catch {
    throw new Error(`${path} is not ${decoder.encoding} text: give its --encoding, such as windows-1252 or utf-16le`);
  }
  const lines = text.split(/[\r\n]+/).map((line) => line.trim().normalize());
  const words = lines.filter((line) => line !== '' && !/^#(\s|$)/.test(line));
  if (words.length === 0) throw new Error(`${path} has no words`);
  return words;
}
