// What each runtime is asked to do. Jobs and their outcomes travel as JSON.
import * as helix from 'helix-ot';

// Nothing needs initialising, so the exports can be taken apart at once.
const { connect, OtError, text } = helix;

async function withTable(name, { sender, ...options }, use) {
  const table = await connect({ sender: new URL(name, sender), decode: text, ...options });
  try {
    return await use(table);
  } finally {
    await table.close();
  }
}

const someKeys = (table) => table.lookupMany(['key 42', 'absent']);

async function lookUp({ replicaSender, security, ...options }) {
  const ofReplica = { ...options, sender: replicaSender };
  const alone = { ...ofReplica, helper: undefined, helperKey: undefined };
  return withTable('records', { ...options, security }, async (table) => ({
    backend: table.backend,
    helix: await table.get(777),
    priority: await table.getMany([999, 0, 5]),
    keyed: await withTable('keys', { ...options, security }, someKeys),
    replica: await withTable('replica', { ...ofReplica, security }, someKeys),
    localCopy: await withTable('replica', { ...alone, localCopy: true }, someKeys),
    oneServer: await withTable('replica', { ...alone, oneServer: true }, someKeys),
    publicTable: await withTable('public', { ...alone, oneServer: true }, someKeys),
  }));
}

const lookUpKeys = ({ options, keys }) =>
  withTable('', options, async (table) => {
    const records = [];
    for (const key of keys) records.push(await table.lookup(key));
    return { backend: table.backend, retrieval: table.info.retrieval, records };
  });

const JOBS = {
  lookUp,
  lookUpKeys,
  useEntryPoints: async () => (await import('./entry-points.js')).useEntryPoints(),
  receiveOts: async (options) => (await import('./channels.js')).receiveOts(options),
  upload: async (options) => (await import('./channels.js')).upload(options),
};

/** Does a job, or a list of them at once. */
export async function perform(job) {
  if (Array.isArray(job)) return Promise.all(job.map(perform));
  try {
    return await JOBS[job.name](job.argument);
  } catch (error) {
    return { failure: { isOtError: error instanceof OtError, code: error.code, message: error.message } };
  }
}
