import { describe, expect, test } from 'vitest';
import { demoOf } from '../cli/demo-process.js';
import { ask, noChromium, open, sharedBrowser, texts } from './demo-page.js';
import { overflows, PHONE, shows } from './support.js';

describe.skipIf(noChromium)("the demo's page shows a file's records", () => {
  const browser = sharedBrowser();
  const pageOf = async (...file) => open(browser(), (await demoOf(...file)).url);
  const cells = (page) => texts(page, '#search table :is(th, td > div)');

  test('as text, whatever is in a record, a key, a column or the name', async () => {
    const markup = '<img src=x onerror=alert(1)>';
    const page = await pageOf(`${markup}.csv`, `<b>,<i>\n${markup},<script>007</script>\nb,2\n`, ['--key', '<b>']);
    await ask(page, 'search', markup);
    await shows(page, '#search td', '007');
    expect(await cells(page)).toEqual(['<b>', markup, '<i>', '<script>007</script>']);
    expect(await page.title()).toContain(markup);
    await shows(page, 'h1', markup);
    await shows(page, '#search label', '<b>');
    expect(await page.isVisible('#tab-helix')).toBe(false);
    expect(await page.isVisible('#credit')).toBe(false);

    await page.click('#tab-priority');
    for (const key of ['b', `${markup}!`, markup]) await ask(page, 'priority', key);
    await page.click('#fetch-ranked');
    await shows(page, '.arrivals', 'Nothing is filed');
    expect(await texts(page, '.arrivals .record')).toEqual([
      'b <b>b<i>2',
      expect.stringContaining(`“${markup}!”`),
      expect.stringContaining('<script>007'),
    ]);
    expect(await page.locator('main :is(img[src=x], script)').count()).toBe(0);
  });

  test("as a table, in the file's order, however long the row, and from a replica", async () => {
    const long = `é\u0001"${'x'.repeat(3500)}`;
    const rows = [`Côte d'Ivoire,1.50,007,"${long.replace('"', '""')}"`, 'Twice,1,2,a', 'Twice,3,4,b'];
    const flags = ['--key', 'name', '--duplicates', 'group', '--replica'];
    const page = await pageOf('years.csv', ['name,2021,1999,note', ...rows].join('\n'), flags);
    await shows(page, '#tab-search', 'in a replica');
    await shows(page, '#advice', 'A deck suits this file');

    await ask(page, 'search', 'Côte d’Ivoire');
    await page.getByRole('button', { name: "Côte d'Ivoire" }).click();
    await page.getByRole('button', { name: 'Show more' }).click();
    expect(await cells(page)).toEqual(['name', "Côte d'Ivoire", '2021', '1.50', '1999', '007', 'note', long]);
    await ask(page, 'search', 'Twice');
    await shows(page, '#search .headword', 'Twice 2 rows');
    expect(await texts(page, '#search tbody')).toEqual(['nameTwice2021119992notea', 'nameTwice2021319994noteb']);
  });

  const JSON_LIKE = '{"a": 1.0}';
  test.each([
    ['a plain line', 'notes.txt', `${JSON_LIKE}\nother\n`, [], 0],
    ['a cell', 'notes.csv', 'id,note\nx,"{""a"": 1.0}"\ny,other\n', ['--key', 'id', '--value', 'note'], 'x'],
  ])('as typed, where %s only looks like JSON', async (_, name, contents, flags, query) => {
    const page = await pageOf(name, contents, flags);
    await ask(page, 'search', query);
    await shows(page, '#search .headword', `${query}`);
    expect(await texts(page, '#search .record pre')).toEqual([JSON_LIKE]);
  });

  test("within a phone's width, however long a key is", async () => {
    const key = `${'W'.repeat(300)}'`;
    const page = await open(browser(), (await demoOf('keys.txt', 'a\nb\n', ['--key', 'line'])).url, PHONE);
    await ask(page, 'search', key);
    await shows(page, '#search .result .chip', 'WWW');
    await shows(page, '#last', key);
    expect(await overflows(page)).toBe(false);
    await page.click('#tab-priority');
    await ask(page, 'priority', key);
    await page.click('#fetch-ranked');
    await shows(page, '#last', 'Priority');
    expect(await overflows(page)).toBe(false);
  });

  test('with numbers as they were typed, and a page at a time', async () => {
    const wide = Object.fromEntries(Array.from({ length: 130 }, (_, i) => [`c${i}`, i]));
    const records = [
      '{"id": 12345678901234567890, "2": 1.10, "1": {"a:b": [-1E+3, null, "\\u00e9 \\"7\\": 8"], "9:": {}}}',
      JSON.stringify(`${'x'.repeat(2998)}😀 and the end`),
      JSON.stringify(wide),
    ];
    const page = await pageOf('rows.jsonl', records.join('\n'));
    await ask(page, 'search', 0);
    await shows(page, '#search .headword', 'Record 0');
    expect(await cells(page)).toEqual(
      [
        ['id', '12345678901234567890'],
        ['2', '1.10'],
        ['1.a:b.0', '-1E+3'],
        ['1.a:b.1', 'null'],
        ['1.a:b.2', 'é "7": 8'],
        ['1.9:', '{}'],
      ].flat(),
    );
    await ask(page, 'search', 2);
    await page.getByRole('button', { name: 'Show more (30 cells left)' }).click();
    expect(await cells(page)).toEqual(Object.entries(wide).flat().map(String));

    await page.click('#tab-helix');
    await ask(page, 'helix', 1);
    await shows(page, '#helix pre', 'x');
    expect(await page.textContent('#helix pre')).toBe(records[1].slice(0, 3001));
    await page.getByRole('button', { name: 'Show more' }).click();
    expect(await page.textContent('#helix pre')).toBe(records[1]);
    await ask(page, 'helix', 3);
    expect(await page.locator('#helix input:invalid').count()).toBe(1);
    expect(await page.textContent('#helix .result')).toBe('');
  });
});
