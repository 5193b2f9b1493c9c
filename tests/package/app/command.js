// Does the job in its argument, under Node, Deno or Bun.
import process from 'node:process';
import { perform } from './jobs.js';

perform(JSON.parse(process.argv[2])).then((outcome) => console.log(JSON.stringify(outcome)));
