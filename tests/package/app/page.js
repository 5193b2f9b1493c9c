/** Does the job in this page's address, and posts the outcome to the address beside it. */
export async function report(perform) {
  const query = new URLSearchParams(location.search);
  const outcome = await perform(JSON.parse(query.get('job')));
  await fetch(query.get('report'), { method: 'POST', mode: 'no-cors', body: JSON.stringify(outcome) });
}
