/** Does the job in this page's address, and posts the outcome to the address beside it. */
export async function report(perform) {
  const query = new URLSearchParams(location.search);
  const job = JSON.parse(query.get('job'));
  if (job.withoutWebAssembly) delete globalThis.WebAssembly;
  const outcome = await perform(job);
  await fetch(query.get('report'), { method: 'POST', mode: 'no-cors', body: JSON.stringify(outcome) });
}
