// An extension's service worker, which does the jobs in the file beside it and posts their outcomes.
import { perform } from './jobs.js';

async function main() {
  const { jobs, report } = await (await fetch('/jobs.json')).json();
  await fetch(report, { method: 'POST', mode: 'no-cors', body: JSON.stringify(await perform(jobs)) });
}

main();
