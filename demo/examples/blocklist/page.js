import { connectOprf } from 'helix-ot/prf';

const form = /** @type {HTMLFormElement} */ (document.querySelector('form'));
const input = /** @type {HTMLInputElement} */ (document.querySelector('input'));
const button = /** @type {HTMLButtonElement} */ (document.querySelector('button'));
const output = /** @type {HTMLOutputElement} */ (document.querySelector('output'));

/** @param {Error} error */
function showError(error) {
  output.textContent = `Failed: ${error.message}`;
}

async function start() {
  const { sender, helper, id, values } = await (await fetch('/blocklist.json')).json();
  const blocked = new Set(values.map(String));
  // The values belong to one key. Under another, every word would look absent.
  const oprf = await connectOprf({ sender, helper, expect: { id: Uint8Array.from(id) } });

  form.addEventListener('submit', (event) => {
    event.preventDefault();
    const word = input.value.trim().normalize();
    output.textContent = 'Checking…';
    oprf.evaluate(word).then((value) => {
      output.textContent = `“${word}” is ${blocked.has(String(value)) ? 'on' : 'not on'} the blocklist.`;
    }, showError);
  });
  button.disabled = false;
  output.textContent = `Ready, with the values of ${blocked.size} words.`;
}

start().catch(showError);
