import { perform } from './jobs.js';

self.onmessage = async ({ data }) => self.postMessage(await perform(data));
