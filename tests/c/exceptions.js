// Everything that the checks excuse, and why. What a kernel declassifies is marked in its source, by HX_DECLASSIFY,
// and entries.supp has the one report that valgrind is told to ignore.

/** Secrets, as `kernel.argument`, that may decide a branch or an address. A kernel's others are still tracked. */
export const VARIABLE_TIME = [
  {
    reason: 'A shuffle moves entries to the places that it draws, and drops the words that would bias it.',
    secrets: ['shuffle.random', 'shuffleEach.random', 'invertOrder.order'],
  },
  {
    reason: 'The Feistel order draws its tables by rejection, looks its rounds up in them, and walks cycles.',
    secrets: ['feistelTables.key', 'feistelOrder.tables', 'feistelPositions.tables', 'feistelPositions.indices'],
  },
  {
    reason:
      'Rows are fetched from where an order or a draw says. Hiding that would take a pass over them for each one.',
    secrets: ['deal.indices', 'gather.indices', 'gatherEach.positions', 'priorityRespond.orders'],
  },
  {
    reason: 'Priority OT finds its positions through a set and an inverse that its priorities and its order index.',
    secrets: ['priorityQuery.priorities', 'priorityQuery.orders'],
  },
  {
    reason: 'Above 1,024 messages the swap reads by address, since each of its levels would be a trip through memory.',
    secrets: ['tbcs.shares', 'helixRespond.shares'],
    when: ({ n }) => n > 1024,
  },
  {
    reason: 'The helper sorts its draws by counting, and copies every entry to the slot that the draws so far decide.',
    secrets: ['sortDraws.positions', 'filter.sorted', 'filter.filled'],
  },
  {
    reason: "Building a keyed table follows its keys' rows. The sender does it once, before any receiver is involved.",
    secrets: [
      ...['keyedPlace.homes', 'keyedVerify.indices', 'peelLinkVartime.indices'],
      ...['peelVartime.progress', 'peelVartime.cells', 'peelVartime.queue'],
      ...['peelSolveVartime.cells', 'peelSolveVartime.queue'],
    ],
  },
  {
    reason:
      "With over two queries, a scan indexes tables by their shares' bits. A share alone is independent of its position.",
    secrets: ['scanBuckets.selection', 'scanTree.selection', 'scanDifference.selection'],
    when: ({ queries }) => queries > 2,
  },
];

/** Kernels with secrets that have a division or a remainder. The run through wasm2c checks the operands of each. */
export const PUBLIC_DIVISIONS = [
  {
    reason: 'The threshold below which a random word is dropped is 2^32 mod a public bound.',
    kernels: ['drawShares', 'shuffle', 'shuffleEach', 'feistelTables'],
  },
  {
    reason: "Sizes and offsets are divided by a row's length, to find how many rows they hold.",
    kernels: ['deal', 'filter', 'open'],
  },
  {
    reason: 'A count of shares is divided by how many fit in a word.',
    kernels: ['cutShares'],
  },
  {
    reason: 'A count of trits is divided by the five that fit in a byte.',
    kernels: ['dmCheckTrits', 'dmPackTrits', 'dmUnpackTrits'],
  },
  {
    reason: "A loop's counter is split into the row and column of ML-KEM's public matrix.",
    kernels: ['mlkemKeygen', 'mlkemEncaps', 'mlkemDecaps', 'mlkemOtRequest', 'mlkemOtReply', 'mlkemOtFinish'],
  },
];

/** Input arrays that need no HX_SECRET, as `kernel.argument`, or as an argument's name in every kernel. */
export const PUBLIC_INPUTS = [
  {
    reason: 'Identifiers, salts and counters, which the peer knows too.',
    inputs: ['sid', 'eid', 'salt', 'counter', 'extOracle.prefix', 'listedOracle.prefix', 'extHashColumns.weights'],
  },
  {
    reason: "Public parameters: the generator's multiples, a code, and the PRF's matrix in each of its forms.",
    inputs: [
      ...['generator', 'code', 'dmMatrixVartime.packed'],
      ...['dmCompressNaive.entries', 'dmCompressPacked.columns', 'dmCompressLookup.tables'],
    ],
  },
  {
    reason: 'The key of a fixed-key hash, which only selects a public permutation.',
    inputs: ['aesHash.key', 'ggmTree.key', 'extHashRows.keys', 'flatHash.keys', 'aesHashTweaked.key'],
  },
  {
    reason: 'Messages of a protocol, as they crossed the wire.',
    inputs: [
      ...['offer', 'request', 'requests', 'replies', 'baseotSelect.messages', 'open.entries', 'retrieve.filtered'],
      ...['extDigestTrees.tag_sums', 'extRecoverTrees.sums', 'extRemoveChoices.claimed', 'extPick.messages'],
      ...[
        'extSenderMatrix.corrections',
        'dmAcceptTuple.u',
        'dmAcceptTuple.v',
        'dmOffer.e',
        'productAccept.corrections',
      ],
    ],
  },
  {
    reason: "What both parties to a round of Ferret know: its trees' keys, its messages, and the seed of its code.",
    inputs: [
      ...['silentSenderTrees.keys', 'silentReceiverTrees.keys', 'silentReceiverTrees.corrections'],
      ...['silentWeigh.seed', 'silentEncode.seed'],
    ],
  },
  {
    reason: "A circuit's gates, the names of its openings, its buckets' turns, and what the parties send each other.",
    inputs: [
      ...['gates', 'turns', 'colours', 'circuitOpen.prefix', 'circuitExpect.prefix', 'circuitLeakyAccept.offers'],
      ...['circuitEvaluate.tables', 'circuitHalfEvaluate.tables'],
    ],
  },
  {
    reason: 'Public keys, ciphertexts, and what a verifier is shown.',
    inputs: [
      ...['mlkemEncaps.public_keys', 'mlkemDecaps.ciphertexts', 'x25519.points'],
      ...['ed25519Verify.public_key', 'ed25519Verify.message', 'ed25519Verify.signature'],
    ],
  },
  {
    reason:
      "A replica's encrypted buckets, its trees and its updates, which anyone may hold, and the version asked for.",
    inputs: [
      ...['scanBuckets.buckets', 'scanTree.tree', 'matchRoots.roots', 'scanDifference.applies'],
      ...['scanDifference.indices', 'scanDifference.buckets', 'scanDifference.node_numbers', 'scanDifference.nodes'],
    ],
  },
  {
    reason: "The constant polynomials of one-server retrieval, and the server's response.",
    inputs: ['latticeMakeKey.polynomial', 'latticeMakePads.polynomial', 'latticeDecrypt.mask', 'latticeDecrypt.body'],
  },
  {
    reason: "A server's side of one-server retrieval: the replica, the encrypted requests, and what it makes of them.",
    inputs: [
      ...['latticePaths.tree', 'latticePrepare.columns', 'latticePack.block', 'latticePack.keys'],
      ...['latticeScan.sums', 'latticeScan.selectors', 'latticeScan.table'],
      ...['latticeFinish.sums', 'latticeFinish.packings'],
    ],
  },
  {
    reason: "RFC 9497's messages, public keys and public input.",
    inputs: [
      'blinded',
      'evaluated',
      'info',
      'voprfVerify.proof',
      'voprfVerify.public_key',
      'voprfClientKey.public_key',
      'voprfBlindEvaluate.public_key',
    ],
  },
  {
    reason: "The lengths of a table's keys and records, while it is built, and of RFC 9497's inputs.",
    inputs: ['ends'],
  },
  {
    reason: "The lengths and buckets of a replica's entries, which whoever holds the replica knows.",
    inputs: ['placeVartime.progress', 'placeVartime.entries', 'placeVartime.buckets'],
  },
];

/** Room to work in. It is left with floating-point values, in an order that depends on the width of the vectors. */
export const SCRATCH = ['latticePrepare.scratch'];

export const excuseFor = (kernel, argument, values) =>
  VARIABLE_TIME.find(({ secrets, when }) => secrets.includes(`${kernel}.${argument}`) && (!when || when(values)));
