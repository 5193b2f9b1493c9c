import { loadVoprf, OtError } from 'helix-ot/voprf';
import { contactsOf } from './contacts.js';
import { discover, MAX_CONTACTS } from './discovery.js';

const KEY_BYTES = 32;
const PROOF_BYTES = 64;
const TIMEOUT_MS = 30_000;

const form = /** @type {HTMLFormElement} */ (document.querySelector('form'));
const input = /** @type {HTMLTextAreaElement} */ (document.querySelector('textarea'));
const button = /** @type {HTMLButtonElement} */ (document.querySelector('button'));
const output = /** @type {HTMLOutputElement} */ (document.querySelector('output'));
const memberList = /** @type {HTMLElement} */ (document.querySelector('#members'));
const unclearSection = /** @type {HTMLElement} */ (document.querySelector('#unclear'));

/** @param {string} textContent */
const itemOf = (textContent) => Object.assign(document.createElement('li'), { textContent });

/**
 * @param {string} status
 * @param {string[]} members
 * @param {{ number: number, line: string }[]} unclear
 */
function show(status, members = [], unclear = []) {
  output.textContent = status;
  memberList.replaceChildren(...members.map(itemOf));
  const lines = unclear.map(({ number, line }) => itemOf(`Line ${number}: ${line}`));
  unclearSection.querySelector('ul')?.replaceChildren(...lines);
  unclearSection.hidden = lines.length === 0;
}

/** @param {Error} error */
function showError(error) {
  const otherKey = error instanceof OtError && error.code === 'INTEGRITY';
  show(otherKey ? 'The server did not use the key that it published. If it has restarted, reload.' : error.message);
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
async function fetchBytes(path, options) {
  const response = await fetch(path, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => {
    throw new Error('The server does not answer. Once it has restarted, reload this page.');
  });
  if (!response.ok) throw new Error(await response.text());
  return new Uint8Array(await response.arrayBuffer());
}

/** @param {Uint8Array} blinded */
async function ask(blinded) {
  const headers = { 'content-type': 'application/octet-stream' };
  const answer = await fetchBytes('/evaluate', { method: 'POST', headers, body: blinded.slice() });
  return { proof: answer.subarray(0, PROOF_BYTES), evaluated: answer.subarray(PROOF_BYTES) };
}

async function start() {
  const [voprf, bytes] = await Promise.all([loadVoprf({ mode: 'voprf' }), fetchBytes('/directory')]);
  const directory = {
    publicKey: bytes.slice(0, KEY_BYTES),
    tags: new Set(new BigUint64Array(bytes.buffer, KEY_BYTES)),
  };

  async function find() {
    const { contacts, unclear } = contactsOf(input.value);
    if (contacts.length === 0 || contacts.length > MAX_CONTACTS)
      return show(`Enter 1 to ${MAX_CONTACTS} contacts.`, [], unclear);
    show('Looking…');
    const members = await discover(voprf, directory, contacts, ask);
    show(`Members among your contacts: ${members.length} of ${contacts.length}.`, members, unclear);
  }

  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    button.disabled = input.readOnly = true;
    await find().catch(showError);
    button.disabled = input.readOnly = false;
  });
  input.addEventListener('input', () => show(''));
  button.disabled = false;
  show(`Ready, with the tags of ${directory.tags.size} members.`);
}

start().catch(showError);
