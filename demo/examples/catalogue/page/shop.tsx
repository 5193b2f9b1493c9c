import { StrictMode, useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { buy, loadPurchases, resume } from './purchases.js';
import { useReplica } from './use-replica.js';

type Item = { id: string; title: string; price: string };

const [SHOP, HELPER] = [`ws://${location.host}/shop`, `ws://${location.host}/helper`];

function Shop() {
  const { receiver, info, error } = useReplica<{ text: string }>(SHOP, HELPER);
  const [purchases, setPurchases] = useState(loadPurchases);
  const items = (info?.metadata ?? []) as Item[];
  const cannotSave = (cause: Error) => alert(`This browser cannot keep a purchase: ${cause.message}`);
  const order = (item: Omit<Item, 'price'>) => receiver && buy(receiver, item).catch(cannotSave);

  useEffect(() => {
    const reload = () => setPurchases(loadPurchases());
    addEventListener('storage', reload);
    return () => removeEventListener('storage', reload);
  }, []);

  useEffect(() => {
    if (receiver) resume(receiver);
  }, [receiver]);

  return (
    <>
      <h1>A shop that cannot tell what you bought</h1>
      <p>Any guide costs one credit, whatever its list price.</p>
      {error && <p role="alert">The shop is out of reach: {error.message}. Still trying…</p>}
      {!info && !error && <p>Opening the shop…</p>}
      <ul>
        {items.map((item) => (
          <li key={item.id}>
            {item.title}, list price {item.price}{' '}
            <button
              type="button"
              aria-label={`Buy ${item.title}`}
              disabled={purchases.some(({ id }) => id === item.id)}
              onClick={() => order(item)}
            >
              Buy
            </button>
          </li>
        ))}
      </ul>

      <h2>Your purchases</h2>
      <p role="status">{receiver?.quota && `Credits left: ${receiver.quota.remaining}`}</p>
      {purchases.length === 0 && <p>None yet.</p>}
      {purchases.map(({ id, title, text, problem }) => (
        <article key={id}>
          <h3>{title}</h3>
          {problem === undefined ? (
            <p>{text ?? 'Buying…'}</p>
          ) : (
            <p role="alert">
              Not delivered: {problem}.{' '}
              <button type="button" disabled={!receiver} onClick={() => order({ id, title })}>
                Try again
              </button>
            </p>
          )}
        </article>
      ))}
    </>
  );
}

createRoot(document.querySelector('main') as HTMLElement).render(
  <StrictMode>
    <Shop />
  </StrictMode>,
);
