import { channelPair } from 'helix-ot/ot';
import { describe, expect, test } from 'vitest';
import { pricesMeet, toCents } from '../../demo/examples/price-match/prices.js';
import { privateChannel } from '../../demo/examples/price-match/private-channel.js';
import { noChromium, sharedBrowser } from '../browser/demo-page.js';
import { newPage, shows } from '../browser/support.js';
import { serverOf } from './support.js';

/** Each side's answer or error, over a relay that passes on the buyer's frames as `forward` says. */
function overRelay(prices, forward = (frame) => [frame]) {
  const [near, far] = channelPair();
  let count = 0;
  const ends = [{ ...near, send: (frame) => forward(frame, count++).forEach((each) => void near.send(each)) }, far];
  const play = async (role, side) =>
    pricesMeet(await privateChannel(ends[side], 'secret', side), role, toCents(prices[side]));
  return Promise.all(['buyer', 'seller'].map((role, side) => play(role, side).catch((error) => error.code)));
}

test.each([
  ['19.99', '20', false],
  ['20.0', '20', true],
  ['40000000', '39999999.99', true],
  ['0', '40000000', false],
])('a buyer at %s and a seller at %s: %s', async (buyer, seller, meet) => {
  expect(await overRelay([buyer, seller])).toEqual([meet, meet]);
});

test.each([
  ['alters', (frame) => [frame.with(0, frame[0] ^ 1)]],
  ['repeats', (frame) => [frame, frame]],
  ['drops', () => []],
])('a relay that %s a frame ends the run', async (_, tamper) => {
  const results = await overRelay(['1', '1'], (frame, count) => (count === 12 ? tamper(frame) : [frame]));
  expect(results).toEqual(['CLOSED', 'INTEGRITY']);
});

describe.skipIf(noChromium)('the page', () => {
  const browser = sharedBrowser();

  test('gives two tabs the answer, and the server neither the secret nor a readable frame', async () => {
    const [{ url }, buyer, seller] = [
      await serverOf('price-match').start(),
      await newPage(browser()),
      await newPage(browser()),
    ];
    const seen = [];
    for (const page of [buyer, seller]) {
      page.on('websocket', (socket) => {
        seen.push(socket.url());
        socket.on('framesent', ({ payload }) => seen.push(payload.toString('latin1')));
      });
    }
    async function enter(page, price, answer) {
      await page.fill('input', price);
      await page.click('button');
      await shows(page, 'output', answer);
    }

    await buyer.goto(url);
    const link = new URL(await buyer.getAttribute('a', 'href'), url);
    await seller.goto(link.href);
    await enter(buyer, '1,200', 'write the price in digits');
    await enter(buyer, '1200', 'Waiting');
    await enter(seller, '1199.99', 'The prices meet.');
    await shows(buyer, 'output', 'The prices meet.');
    expect(await buyer.isDisabled('button')).toBe(true);
    expect(seen.length).toBeGreaterThan(20);
    for (const text of [link.hash.split('secret=')[1], 'batch 0']) expect(seen.join().includes(text)).toBe(false);
  });
});
