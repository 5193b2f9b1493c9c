import { perform } from './jobs.js';

export default { fetch: async (request) => Response.json(await perform(await request.json())) };
