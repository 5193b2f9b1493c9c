import { connect } from 'helix-ot';

const form = /** @type {HTMLFormElement} */ (document.querySelector('form'));
const input = /** @type {HTMLInputElement} */ (document.querySelector('input'));
const button = /** @type {HTMLButtonElement} */ (document.querySelector('button'));
const output = /** @type {HTMLOutputElement} */ (document.querySelector('output'));

/** @param {import('helix-ot').OtError} error */
function showError({ code, message }) {
  const advice = code === 'ALLOWANCE' ? '' : ' If the server has restarted, reload this page.';
  output.textContent = `That failed: ${message}.${advice}`;
}

async function start() {
  const list = await connect({ sender: `ws://${location.host}/sender`, helper: `ws://${location.host}/helper` });

  /** @param {string} word */
  async function check(word) {
    output.textContent = 'Checking…';
    const isListed = (await list.lookup(word)) !== undefined;
    output.textContent = `“${word}” is ${isListed ? 'on' : 'not on'} the blocklist.`;
  }

  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    button.disabled = input.readOnly = true;
    await check(input.value.trim()).catch(showError);
    button.disabled = input.readOnly = false;
  });
  input.addEventListener('input', () => output.replaceChildren());
  button.disabled = false;
  output.textContent = `Ready, with a list of ${list.info.count} words.`;
}

start().catch(showError);
