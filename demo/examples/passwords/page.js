import { connect } from 'helix-ot';

const form = /** @type {HTMLFormElement} */ (document.querySelector('form'));
const input = /** @type {HTMLInputElement} */ (document.querySelector('input'));
const button = /** @type {HTMLButtonElement} */ (document.querySelector('button'));
const output = /** @type {HTMLOutputElement} */ (document.querySelector('output'));

/**
 * @param {string} text
 * @param {'' | 'listed' | 'unlisted' | 'failed'} verdict
 */
function show(text, verdict = '') {
  output.textContent = text;
  output.className = verdict;
}

/**
 * A false answer ends the checks. Each one that the server saw repeated would tell it more about the password, so the
 * page never retries, and never calls `trustAgain`.
 * @param {import('helix-ot').OtError} error
 */
function showFailure({ code, message }) {
  if (code !== 'INTEGRITY') return show(`Not checked: ${message}.`, 'failed');
  input.disabled = true;
  show(
    'Not checked: the server gave a false answer. Treat this password as breached. Do not reload to try it again, since that could tell the server which it is.',
    'failed',
  );
}

async function start() {
  const list = await connect({ sender: `ws://${location.host}/sender`, oneServer: true });

  /** @param {string} password */
  async function check(password) {
    show('Checking…');
    const isListed = (await list.lookup(password)) !== undefined;
    // The field may have been edited meanwhile, and the answer is not about what it now holds.
    if (input.value !== password) show('');
    else if (isListed) show('Breached. This password is on the list, so do not use it.', 'listed');
    else show('Not on this list. That alone does not make it a strong password.', 'unlisted');
  }

  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    button.disabled = true;
    await check(input.value).catch(showFailure);
    button.disabled = input.disabled;
  });
  input.addEventListener('input', () => show(''));
  button.disabled = false;
  show(`Ready, with a list of ${list.info.count.toLocaleString('en')} passwords.`);
}

start().catch(showFailure);
