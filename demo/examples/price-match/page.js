import { webSocketChannel } from 'helix-ot/ot';
import { pricesMeet, toCents } from './prices.js';
import { privateChannel } from './private-channel.js';

const [form] = document.forms;
const [fields] = document.getElementsByTagName('fieldset');
const [input] = document.getElementsByTagName('input');
const [output] = document.getElementsByTagName('output');
const invitation = /** @type {HTMLElement} */ (document.getElementById('invitation'));
const prompt = /** @type {HTMLElement} */ (document.getElementById('prompt'));

// The seller's link has the room and the secret in its fragment, which a browser sends to no server.
const invited = new URLSearchParams(location.hash.slice(1));
const role = invited.has('secret') ? 'seller' : 'buyer';
const room = invited.get('room') ?? crypto.randomUUID();
const secret = invited.get('secret') ?? crypto.getRandomValues(new Uint32Array(8)).join('-');

prompt.textContent = role === 'buyer' ? 'You are buying. Your highest price:' : 'You are selling. Your lowest price:';
invitation.hidden = role === 'seller';
invitation.querySelector('a')?.setAttribute('href', `/#${new URLSearchParams({ room, secret })}`);
// Pasting a link into a tab that has this page changes only the fragment.
addEventListener('hashchange', () => location.reload());

/** @param {bigint} cents */
async function compare(cents) {
  const relay = webSocketChannel(new WebSocket(`ws://${location.host}/?${new URLSearchParams({ room, role })}`));
  const channel = await privateChannel(relay, secret, role === 'buyer' ? 0 : 1);
  return pricesMeet(channel, role, cents);
}

form.addEventListener('submit', async (event) => {
  event.preventDefault();
  try {
    const cents = toCents(input.value);
    // Each answer says something about the other's price, so a link is good for one.
    fields.disabled = true;
    output.textContent = 'Waiting for the other side…';
    output.textContent = (await compare(cents)) ? 'The prices meet.' : 'The prices do not meet.';
  } catch (error) {
    const advice = fields.disabled ? ' To try again, the buyer reloads the page and sends the new link.' : '';
    output.textContent = `That failed: ${/** @type {Error} */ (error).message}.${advice}`;
  }
});
