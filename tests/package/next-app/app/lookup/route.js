import { perform } from '../../shared/jobs.js';

export const POST = async (request) => Response.json(await perform(await request.json()));
