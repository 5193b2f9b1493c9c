import { createPolicy, startHelper, startSender, Table } from 'helix-ot/server';

export async function serve(secret: string): Promise<string> {
  await using helper = await startHelper({ secret });
  // @ts-expect-error The server is one of Node's.
  await startHelper({ secret, server: 8080 });
  const tables = { main: await Table.fromRecords(['a', 'b']) };
  return (await startSender({ secret, tables, helper: helper.url, authorize: ({ token }) => token })).url;
}

/** A program may charge a quota for work of its own, with a request that has no `id` or `method`. */
export async function charge(address: string): Promise<string | undefined> {
  const { authorize } = await createPolicy({ quota: { rows: 10, seconds: 60 } });
  return authorize({ token: undefined, table: 'main', rows: 1, session: false }, { address });
}
