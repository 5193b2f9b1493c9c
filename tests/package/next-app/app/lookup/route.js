import { perform } from '../../common/jobs.js';

export const POST = async (request) => Response.json(await perform(await request.json()));
