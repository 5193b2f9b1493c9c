import { connect } from 'helix-ot';

const form = /** @type {HTMLFormElement} */ (document.querySelector('form'));
const titles = /** @type {HTMLSelectElement} */ (document.querySelector('select'));
const [buy, cancel] = document.querySelectorAll('button');
const bar = /** @type {HTMLProgressElement} */ (document.querySelector('progress'));
const output = /** @type {HTMLOutputElement} */ (document.querySelector('output'));
const bought = /** @type {HTMLUListElement} */ (document.querySelector('ul'));

/** @param {Error} error */
function showError({ name, message }) {
  output.textContent = name === 'AbortError' ? 'Cancelled. Fetching it again is free.' : `That failed: ${message}.`;
}

/**
 * A lookup with the same receipt is charged once, so a download that breaks off, or is lost, costs no second credit.
 * @param {string} title
 */
function receiptFor(title) {
  const kept = localStorage.getItem(title) ?? crypto.getRandomValues(new Uint8Array(32)).join();
  localStorage.setItem(title, kept);
  return Uint8Array.from(kept.split(','), Number);
}

/**
 * @param {string} title
 * @param {Uint8Array} bytes
 */
function offer(title, bytes) {
  const href = URL.createObjectURL(new Blob([/** @type {BlobPart} */ (bytes)], { type: 'application/octet-stream' }));
  const link = Object.assign(document.createElement('a'), {
    href,
    download: title.split('/').pop(),
    textContent: title,
  });
  bought.appendChild(document.createElement('li')).append(link);
}

async function start() {
  const library = await connect({ sender: `ws://${location.host}/sender`, helper: `ws://${location.host}/helper` });

  /** @param {string} title */
  async function fetchDocument(title) {
    const stop = new AbortController();
    cancel.onclick = () => stop.abort();
    [bar.value, output.textContent] = [0, 'Fetching…'];
    const bytes = await library.lookup(title, {
      receipt: receiptFor(title),
      signal: stop.signal,
      onProgress({ phase, done, total }) {
        if (phase === 'shelf') bar.value = done / total;
      },
    });
    if (!bytes) throw new Error('the library no longer has that document');
    offer(title, bytes);
    [bar.value, output.textContent] = [1, `Ready to save. Credits left: ${library.quota?.remaining}.`];
  }

  form.addEventListener('submit', async (event) => {
    event.preventDefault();
    [buy.disabled, cancel.disabled] = [true, false];
    await fetchDocument(titles.value).catch(showError);
    [buy.disabled, cancel.disabled] = [false, true];
  });
  for (const title of /** @type {string[]} */ (library.info.metadata)) titles.add(new Option(title, title));
  buy.disabled = false;
  output.textContent = `Choose one of ${titles.length} documents.`;
}

start().catch(showError);
