import { webSocketChannel } from 'helix-ot/ot';
import { askInnerProduct } from './inner-product.js';

const [form] = document.forms;
const [input] = document.getElementsByTagName('input');
const [output] = document.getElementsByTagName('output');

/**
 * The link of the question in the field. An answer on any other has come too late.
 * @type {import('helix-ot/ot').Channel | undefined}
 */
let current;

function forget() {
  current?.close();
  current = undefined;
  output.replaceChildren();
}

/** @param {Error} error */
function explain(error) {
  const advice = error instanceof RangeError ? '' : ' If the server has restarted, reload this page.';
  return `That failed: ${error.message}.${advice}`;
}

input.addEventListener('input', forget);
form.addEventListener('submit', async (event) => {
  event.preventDefault();
  forget();
  output.textContent = 'Computing…';
  const numbers = (input.value.match(/[^\s,]+/g) ?? []).map(Number);
  const channel = webSocketChannel(new WebSocket(`ws://${location.host}/`));
  current = channel;
  const text = await askInnerProduct(channel, numbers).then((product) => `The inner product is ${product}.`, explain);
  if (channel === current) output.textContent = text;
});
