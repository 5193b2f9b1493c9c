// All that a page loads, in one step, to read a replica from one server.
import type { Connection, Method } from '../../../lookup/method.js';
import { replicaMethod } from '../method.js';
import { load } from './retrieval.js';

export const method = (connection: Connection): Promise<Method> => replicaMethod(connection, load);
