// Leaks that are planted in copies of real kernels. Each shows that the recorded calls carry a secret to that very line,
// and that valgrind would report it there.
import { readFileSync } from 'node:fs';
import { fromRoot } from '../../scripts/build/files.js';
import { generate, report, SOURCES } from './harness.js';
import { BUILDS, buildReplayer, findLeaks } from './timing.js';

/** By source file: the kernel that must be reported, a piece of its text, and what replaces that. */
const MUTANTS = {
  'src-c/silent/trees.c': [
    ['silentSenderTrees', 'hx_store_plane(corrections,', 'if (lefts[0] & 1) hx_store_plane(corrections,'],
    ['silentReceiverTrees', 'if (mends) {', 'if (mends && distance[0] == 0) {'],
  ],
  'src-c/silent/check.c': [
    ['silentWeigh', 'buckets[byte][coefficients[at + byte]]', 'buckets[byte][leaves[byte]]'],
    ['silentWeighHoles', 'group + i * HX_BLOCK_LEN', 'group + leaf % GROUP_BLOCKS * HX_BLOCK_LEN'],
    [
      'silentPack',
      'total = hx_field_times_x(total) ^',
      'if (cots[i * HX_BLOCK_LEN]) total = hx_field_times_x(total) ^',
    ],
  ],
  'src-c/silent/code.c': [['silentEncode', '(offset_of(rows[i], field) & mask)', '(sum[0] & mask)']],
  'src-c/silent/cots.c': [
    ['silentMark', '*cots = (*cots & 0xfe) |', 'if (choices[i / 8] >> i % 8 & 1) *cots = (*cots & 0xfe) |'],
    ['silentAddChoices', 'if (count > 0) *bits', 'if (count > 0 && *cots & 1) *bits'],
  ],
  'src-c/lattice/receiver.c': [
    ['latticeMakeKey', 'hx_store_u16(key,', 'if (s[k]) hx_store_u16(key,'],
    ['latticeMakePads', 'memcpy(pads,', 'if (sum[0]) memcpy(pads,'],
    ['latticeSelectRow', 'hx_top(pads[row] + one,', 'hx_top(pads[one ? 0 : row] + one,'],
    ['latticeDecrypt', 'bytes[n] = ', 'if (product[n]) bytes[n] = '],
    ['latticeTakeBucket', 'hx_store_u32(bucket + at,', 'if (wanted) hx_store_u32(bucket + at,'],
  ],
  'src-c/2pc/authenticated.c': [
    ['circuitGarble', 'hx_put_bit(colours,', 'if (hx_low_bit(label)) hx_put_bit(colours,'],
    ['circuitEvaluate', 'hx_put_bit(masked,', 'if (gamma) hx_put_bit(masked,'],
  ],
  'src-c/2pc/triples.c': [['circuitLeakyFinish', 'hx_store_share(r,', 'if (d) hx_store_share(r,']],
  'src-c/aes/tweaked.c': [['aesHashTweaked', 'hx_xor_bytes(out', 'if (mixed[0][0] & 1) hx_xor_bytes(out']],
  'src-c/transfer/flat.c': [
    ['flatHash', 'hx_store_plane(others + i,', 'if (offset[0] & 2) hx_store_plane(others + i,'],
    ['flatShift', 'hx_store_vector(rows,', 'if (masks[0]) hx_store_vector(rows,'],
  ],
  'src-c/transfer/listed.c': [['listedOracle', 'hx_sponges_finish(', 'if (rows[i * row_len]) hx_sponges_finish(']],
  'src-c/transfer/product.c': [
    ['productOffer', 'store_word(corrections, pad_of', 'if (factor & 1) store_word(corrections, pad_of'],
    ['productAccept', 'load_word(corrections + i * len, len)', 'load_word(corrections + (factor >> i & 1) * len, len)'],
  ],
};

function mutate(source) {
  let text = readFileSync(fromRoot(source), 'utf8');
  for (const [kernel, piece, replacement] of MUTANTS[source]) {
    if (text.split(piece).length !== 2) throw new Error(`the leak for ${kernel} needs "${piece}" once in ${source}`);
    text = text.replace(piece, replacement);
  }
  return generate(`mutants/${source}`, text);
}

export async function checkMutants(calls) {
  const kernels = Object.values(MUTANTS).flatMap((mutants) => mutants.map(([kernel]) => kernel));
  const target = BUILDS.find(({ name }) => name === 'gcc -O1 portable');
  const program = await buildReplayer(
    target,
    SOURCES.map((source) => (source in MUTANTS ? mutate(source) : source)),
  );
  const findings = await findLeaks(
    program,
    calls.filter(({ kernel }) => kernels.includes(kernel.name)),
  );
  report(
    `valgrind catches a leak planted in each of ${kernels.join(', ')}`,
    kernels.filter((kernel) => !findings.has(kernel)).map((kernel) => `the leak in ${kernel} went unnoticed`),
  );
}
