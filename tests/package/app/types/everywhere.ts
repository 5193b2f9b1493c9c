import { connect, json, OtError, type TableInfo } from 'helix-ot';
import { Circuit, Party } from 'helix-ot/2pc';
import { loadCore } from 'helix-ot/core';
import { baseSend, channelPair, OtSender } from 'helix-ot/ot';
import { darkMatter, generatePrfKey } from 'helix-ot/prf';
import { type Backend, loadPrimitives } from 'helix-ot/primitives';
import { type Evaluation, loadVoprf } from 'helix-ot/voprf';

export async function lookUp(sender: string, helper: URL): Promise<[TableInfo, number | undefined]> {
  const table = await connect({ sender, helper, decode: json<{ age: number }> });
  // @ts-expect-error An index is a number.
  await table.get('one');
  return [table.info, (await table.lookup('ada'))?.age];
}

export async function download(sender: string, helper: string): Promise<Blob> {
  await using table = await connect({ sender, helper });
  await using session = await table.session();
  const [record] = await session.getMany([0]);
  return new Blob([record, await table.get(1), (await table.lookup('ada', { allowance: 3 })) ?? '']);
}

export const isBusy = (error: unknown): boolean => error instanceof OtError && error.code === 'BUSY';

export async function others(): Promise<[Backend[], Uint8Array[]]> {
  const [channel] = channelPair();
  const [core, primitives, prf] = [await loadCore(), await loadPrimitives(), await darkMatter(generatePrfKey())];
  using sender = await OtSender.setup(channel, { k: 2 });
  return [
    [core.backend, primitives.backend],
    [prf.evaluate('x'), (await baseSend(channel, 1)).m0, sender.delta],
  ];
}

export async function compute(text: string): Promise<bigint | undefined> {
  await using party = await Party.setup(channelPair()[0], { party: 0, k: 2 });
  // @ts-expect-error An input is a bigint.
  await party.run(Circuit.parse(text), [1, undefined]);
  return (await party.run(Circuit.parse(text), [1n, undefined], { outputsTo: [0] }))[0];
}

export async function evaluate(secretKey: Uint8Array, blinded: Uint8Array): Promise<Evaluation> {
  return (await loadVoprf({ mode: 'oprf' })).blindEvaluate(secretKey, blinded);
}
