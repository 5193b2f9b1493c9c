import { webSocketChannel } from 'helix-ot/ot';
import { askInnerProduct } from './inner-product.js';

const [form] = document.forms;
const [input] = document.getElementsByTagName('input');
const [output] = document.getElementsByTagName('output');

form.addEventListener('submit', async (event) => {
  event.preventDefault();
  output.textContent = 'Computing…';
  try {
    const numbers = (input.value.match(/[^\s,]+/g) ?? []).map(Number);
    const product = await askInnerProduct(webSocketChannel(new WebSocket(`ws://${location.host}/`)), numbers);
    output.textContent = `The inner product is ${product}.`;
  } catch (error) {
    output.textContent = `That failed: ${/** @type {Error} */ (error).message}.`;
  }
});
