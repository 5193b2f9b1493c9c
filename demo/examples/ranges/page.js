import { connect, json } from 'helix-ot';

/** @typedef {{ first: string, last: string, country: string }} Range */

const form = /** @type {HTMLFormElement} */ (document.querySelector('form'));
const input = /** @type {HTMLInputElement} */ (document.querySelector('input'));
const button = /** @type {HTMLButtonElement} */ (document.querySelector('button'));
const output = /** @type {HTMLOutputElement} */ (document.querySelector('output'));
const countries = new Intl.DisplayNames('en', { type: 'region' });

/** @type {import('helix-ot').Receiver<Range> | undefined} */
let receiver;

/** @param {string} address */
async function locate(address) {
  receiver ??= await connect({
    sender: `ws://${location.host}/sender`,
    helper: `ws://${location.host}/helper`,
    decode: /** @type {typeof json<Range>} */ (json),
  });
  const range = await receiver.lookup(address);
  if (!range) return `${address} is in no range.`;
  const { first, last, country } = range;
  return `${address} is registered in ${countries.of(country)} (${country}), in the range ${first} to ${last}.`;
}

form.addEventListener('submit', async (event) => {
  event.preventDefault();
  button.disabled = input.readOnly = true;
  output.textContent = 'Looking…';
  output.textContent = await locate(input.value.trim()).catch((error) =>
    error instanceof TypeError
      ? 'Enter an IPv4 or IPv6 address, such as 193.0.6.139 or 2001:200::1.'
      : `The lookup failed: ${error.message}. If the server has restarted, reload this page.`,
  );
  button.disabled = input.readOnly = false;
});
input.addEventListener('input', () => output.replaceChildren());
button.disabled = false;
