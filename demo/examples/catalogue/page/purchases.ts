// Purchases live in localStorage. Each is written, with its receipt, before anything is sent, so a reload loses none.
import type { OtError, Receiver } from 'helix-ot';

export type Shop = Receiver<{ text: string }>;

export interface Purchase {
  id: string;
  title: string;
  receipt: number[];
  /** A purchase with neither of these is under way, or was when its page closed. */
  text?: string;
  problem?: string;
  /** The problem was a lost link, which says nothing about the item. A reload can cause that too. */
  interrupted?: boolean;
}

const PREFIX = 'purchase ';

export const loadPurchases = (): Purchase[] =>
  Object.keys(localStorage)
    .filter((key) => key.startsWith(PREFIX))
    .sort()
    .map((key) => JSON.parse(localStorage[key]));

const load = (id: string): Purchase | undefined => JSON.parse(localStorage.getItem(PREFIX + id) ?? 'null') ?? undefined;

function save(purchase: Purchase): void {
  localStorage.setItem(PREFIX + purchase.id, JSON.stringify(purchase));
  // The browser tells only the other tabs.
  dispatchEvent(new Event('storage'));
}

/** Buys an item, or completes its purchase. With the same receipt, the shop charges once however often this runs. */
export async function buy(shop: Shop, { id, title }: Pick<Purchase, 'id' | 'title'>): Promise<void> {
  const receipt = load(id)?.receipt ?? [...crypto.getRandomValues(new Uint8Array(32))];
  save({ id, title, receipt });
  try {
    const record = await shop.lookup(id, { receipt: new Uint8Array(receipt) });
    if (!record) throw new Error('the shop does not have this item');
    save({ id, title, receipt, text: record.text });
  } catch (error) {
    const { code, message } = error as OtError;
    const problem = code === 'ALLOWANCE' && shop.quota?.remaining === 0 ? 'you have no credits left' : message;
    const interrupted = ['CLOSED', 'UNREACHABLE', 'TIMEOUT'].includes(code);
    // Another tab may have completed it meanwhile.
    if (load(id)?.text === undefined) save({ id, title, receipt, problem, interrupted });
  }
}

/**
 * Completes the purchases that were cut short. One that failed in another way waits for its buyer: a shop could spoil
 * one item, and learn from a prompt repeat who had wanted it.
 */
export async function resume(shop: Shop): Promise<void> {
  const unfinished = loadPurchases().filter(
    ({ text, problem, interrupted }) => interrupted || (text ?? problem) === undefined,
  );
  await Promise.all(unfinished.map((purchase) => buy(shop, purchase)));
}
