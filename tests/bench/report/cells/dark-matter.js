// The Dark Matter authors' table, at DM256. A phase's time is that of its kernels, and the whole is timed from outside.
import { channelPair, dealShares, generatePrfKey } from 'helix-ot/prf';
import { Peer } from '../../../../dist/channel/peer.js';
import { DM_OUTPUT_LEN, loadDarkmatterKernels } from '../../../../dist/kernels/generated/darkmatter.js';
import { Handshake } from '../../../../dist/ot/settings.js';
import { Matrix } from '../../../../dist/prf/matrix.js';
import { readDeal } from '../../../../dist/prf/shared/deal.js';
import { Run } from '../../../../dist/prf/shared/run.js';
import { Suite } from '../../../../dist/prf/suite.js';
import { randomBytes } from '../../../../dist/util/random.js';
import { bestRun, keyOf, measuring, timed } from './cell.js';

const params = 'DM256';

/** The kernels of each phase. Alone, phase 2 reads a bit as a trit, which takes no work here. */
const PLAIN = { 'Phase 1': /^dmToeplitz/, 'Phase 3': /^dmCompress/ };
const FOUR_ROUND = { 'Phase 1': /^dm(Toeplitz|Xor)/, 'Phase 2': /^dm(Offer|Choose)/, 'Phase 3': /^dmCompress/ };
const TWO_ROUND = { 'Phase 1': /^dmXor/, 'Phase 2': /^dmToeplitz/, 'Phase 3': /^dm(Convert|Compress)/ };

const ROWS = {
  Naive: { phases: PLAIN, way: 'naive' },
  Packed: { phases: PLAIN, way: 'packed' },
  Lookup: { phases: PLAIN, way: 'lookup' },
  'Four rounds': { phases: FOUR_ROUND, way: 'packed', protocol: 'four-round' },
  'Two rounds': { phases: TWO_ROUND, way: 'packed', protocol: 'two-round' },
  'Two rounds, with lookup': { phases: TWO_ROUND, way: 'lookup', protocol: 'two-round' },
};

/** A suite whose kernels add their milliseconds to their phase's place in `spent`. */
async function meteredSuite(backend, phases, spent) {
  const kernels = { ...(await loadDarkmatterKernels(backend)) };
  for (const [name, kernel] of Object.entries(kernels)) {
    const phase = Object.values(phases).findIndex((pattern) => pattern.test(name));
    if (phase < 0) continue;
    kernels[name] = (...args) => {
      const began = performance.now();
      const status = kernel(...args);
      spent[phase] += performance.now() - began;
      return status;
    };
  }
  return new Suite(kernels, params);
}

/** Both parties' offline phases. Gives each one's online phase, up to the product over Z3. */
async function prepareParties(suite, count, protocol) {
  const channels = channelPair();
  return (await dealShares(count, { params, protocol, backend: suite.kernels.backend })).map((dealt, i) => {
    const deal = readDeal(suite, dealt);
    const terms = { suite: 'report', role: deal.first ? 'sender' : 'receiver', leader: 'sender', settings: {} };
    const run = new Run(suite, count, deal.first, new Handshake(suite.kernels, terms, { nonce: deal.tag }));
    run.start(new Peer(channels[i]));
    return deal.protocol.prepare(run, deal.body);
  });
}

async function timeRow({ phases, way, protocol }, { backend, quick }) {
  const count = quick ? 16 : 2048;
  const spent = Object.keys(phases).map(() => 0);
  const suite = await meteredSuite(backend, phases, spent);
  const { key, id } = generatePrfKey(params);
  const matrix = new Matrix(suite, id);
  const [x, out] = [randomBytes(count * suite.bytes), new Uint8Array(count * DM_OUTPUT_LEN)];
  const alone = () => matrix.timesBits(suite.addProduct(new Uint8Array(x.length), key, x), out, way);
  const together = (parties) => () =>
    Promise.all(parties.map(async (online) => matrix.timesTrits(await online(key, x), out, way)));
  async function run() {
    const work = protocol ? together(await prepareParties(suite, count, protocol)) : alone;
    spent.fill(0);
    return { ...(await timed(work)), spent: [...spent] };
  }
  const best = await bestRun(run, { most: 30, budgetMs: 250, quick });
  return [...best.spent, best.ms].map((ms) => (1000 * ms) / count);
}

export const cells = (settings) =>
  Object.entries(ROWS).map(([row, how]) => ({
    keys: [...Object.keys(how.phases), 'Whole'].map((column) => keyOf('darkMatter', row, column)),
    measure: () => timeRow(how, settings),
  }));

export default measuring(cells);
