import { StrictMode, useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';
import { buy, loadPurchases, type Purchase, resume } from './purchases.js';
import { useCredits } from './use-credits.js';
import { useReplica } from './use-replica.js';

type Item = [id: string, title: string, price: string];

const [SHOP, HELPER] = [`ws://${location.host}/shop`, `ws://${location.host}/helper`];

/** How a purchase stands, beside its button. In a long list, the purchases themselves are out of sight. */
function Outcome({ id, text, problem }: Purchase) {
  const state = problem === undefined ? (text === undefined ? 'Buying…' : 'Read it') : `Not delivered: ${problem}`;
  return <a href={`#${encodeURIComponent(id)}`}>{state}</a>;
}

function Shop() {
  const { receiver, info, error } = useReplica<{ text: string }>(SHOP, HELPER);
  const [purchases, setPurchases] = useState(loadPurchases);
  const credits = useCredits();
  const items = (info?.metadata ?? []) as Item[];
  const cannotSave = (cause: Error) => alert(`This browser cannot keep a purchase: ${cause.message}`);
  const order = (item: Pick<Purchase, 'id' | 'title'>) => receiver && buy(receiver, item).catch(cannotSave);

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
      <p role="status">Credits left: {credits ?? '…'}</p>
      {error && (
        <p role="alert">
          The shop is out of reach: {error.message}. Still trying… If it has restarted, reload this page.
        </p>
      )}
      {!info && !error && <p>Opening the shop…</p>}
      <ul>
        {items.map(([id, title, price]) => {
          const purchase = purchases.find((purchase) => purchase.id === id);
          return (
            <li key={id}>
              {title}, list price {price}{' '}
              <button
                type="button"
                aria-label={`Buy ${title}`}
                disabled={purchase !== undefined}
                onClick={() => order({ id, title })}
              >
                Buy
              </button>{' '}
              {purchase && <Outcome {...purchase} />}
            </li>
          );
        })}
      </ul>

      <h2>Your purchases</h2>
      {purchases.length === 0 && <p>None yet.</p>}
      {purchases.map(({ id, title, text, problem }) => (
        <article key={id} id={id}>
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
