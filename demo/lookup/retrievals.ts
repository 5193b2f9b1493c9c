// The ways of reading a replica.
import type { TableInfo } from 'helix-ot';

export type Retrieval = NonNullable<TableInfo['retrieval']>;

export const isRetrieval = (method: string): method is Retrieval =>
  ['one-server', 'two-server', 'local-copy'].includes(method);

export const needsHelper = (method: string): boolean => method !== 'one-server' && method !== 'local-copy';
