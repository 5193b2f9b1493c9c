// Reads contacts as people paste them. Both sides must spell a contact alike, or it will not be found.
import emailAddresses from 'email-addresses';
import { parsePhoneNumberFromString } from 'libphonenumber-js';

/** A comma or a semicolon ends an entry, unless it is inside quotes or follows the surname in "Lovelace, Ada <…>". */
const ENTRY = /(?:[\p{L}\p{M} '.-]+,(?=[^,;]*<))?(?:"[^"]*"|[^,;])+/gu;

/** @param {string} entry */
function phoneNumberOf(entry) {
  const international = entry.replace(/^(tel:)?\(?(\+|00)/, '+');
  const phone = parsePhoneNumberFromString(international, { extract: false });
  return phone?.isPossible() ? phone.number : undefined;
}

/** @param {string} entry */
function addressOf(entry) {
  // The parser's time grows steeply with each bracket that is left open.
  if (entry.split('(').length > 3) return undefined;
  const input = entry.replace('mailto:', '');
  const parsed = emailAddresses.parseOneAddress({ input, rfc6532: true, rejectTLD: true, commaInDisplayName: true });
  return parsed?.type === 'mailbox' ? parsed.address : undefined;
}

/**
 * The distinct contacts of a text, as +12025550143 or ada@example.com, and the lines that were not wholly understood.
 * @param {string} text
 */
export function contactsOf(text) {
  /** @type {Set<string>} */
  const contacts = new Set();
  const unclear = [];
  for (const [i, line] of text.split(/\r\n?|\n/).entries()) {
    // Phones put invisible marks of direction around what is copied from them.
    const plain = line
      .replace(/\p{Cf}/gu, '')
      .normalize('NFKC')
      .toLowerCase();
    const entries = (plain.match(ENTRY) ?? []).map((entry) => entry.trim()).filter(Boolean);
    const found = entries.flatMap((entry) => (entry.includes('@') ? addressOf(entry) : phoneNumberOf(entry)) ?? []);
    if (found.length < entries.length) unclear.push({ number: i + 1, line });
    else for (const contact of found) contacts.add(contact);
  }
  return { contacts: [...contacts], unclear };
}
