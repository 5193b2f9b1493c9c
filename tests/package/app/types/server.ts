import { startHelper, startSender, Table } from 'helix-ot/server';

export async function serve(secret: string): Promise<string> {
  const helper = await startHelper({ secret });
  // @ts-expect-error The server is one of Node's.
  await startHelper({ secret, server: 8080 });
  const tables = { main: await Table.fromRecords(['a', 'b']) };
  return (await startSender({ secret, tables, helper: helper.url, authorize: ({ token }) => token })).url;
}
