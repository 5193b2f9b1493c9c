import { Table } from 'helix-ot/server';
import { lookUpIn } from '../../common/all-parties.js';

export const POST = async () => Response.json(await lookUpIn(await Table.fromEntries([['bee', 'buzz']]), 'bee'));
