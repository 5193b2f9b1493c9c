#include "extension/matrix.h"
#include "aes/ring.h"
#include "aes/streams.h"
#include "backend/plane.h"
#include "chacha/chacha.h"
#include "ct.h"

_Static_assert(HX_EXT_MAX_BLOCKS <= HX_AES_MAX_RUNS * HX_AES_RUN, "a column is one span");

enum { MAX_K = 1 << HX_EXT_MAX_LOG_K, MAX_COLUMN_LEN = HX_EXT_COLUMN_LEN(HX_EXT_MAX_BLOCKS) };

/* Most streams go into a digit's first few columns. Those grow in aligned memory, which the matrix may not be. */
enum { BUSY_COLUMNS = 3 };

enum { CHACHA_ROUNDS = 20, CHACHA_BLOCKS = HX_CHACHA_GROUP_LEN / HX_BLOCK_LEN };

/* What the digits of one matrix share. */
typedef struct {
  _Alignas(64) uint8_t sum[MAX_COLUMN_LEN];
  uint8_t busy[BUSY_COLUMNS][MAX_COLUMN_LEN];
  uint8_t zeros[MAX_COLUMN_LEN];
  uint8_t stream[(HX_EXT_MAX_BLOCKS / CHACHA_BLOCKS + 1) * HX_CHACHA_GROUP_LEN];
  hx_aes_span span;
  hx_aes_ring keys;
  size_t k, by_aes;
} folder;

static void start(folder *f, const uint8_t *keys, size_t by_aes, size_t bands, size_t log_k, size_t blocks,
                  uint64_t nonce) {
  f->k = (size_t)1 << log_k;
  f->by_aes = by_aes;
  f->span.blocks = blocks;
  f->span.nonce = nonce;
  hx_aes_ring_start(&f->keys, keys, HX_EXT_DIGITS(bands, log_k) << f->k);
  memset(f->zeros, 0, blocks * HX_BLOCK_LEN);
}

/* Adds the stream of key number `key` to both sums. */
static void add_stream(hx_stream_sums s, folder *f, size_t key) {
  const size_t blocks = f->span.blocks;
  if (f->by_aes) {
#if defined(HX_BACKEND_X86)
    hx_aes_add_stream(&s, hx_aes_ring_key(&f->keys, key), &f->span);
    return;
#else
    for (uint64_t n = 0; n < blocks; n++)
      hx_store_block(f->stream + n * HX_BLOCK_LEN, (hx_block){n % HX_AES_RUN | n / HX_AES_RUN << 32, f->span.nonce});
    hx_aes_encrypt(f->stream, hx_aes_ring_key(&f->keys, key), f->stream, blocks);
#endif
  } else {
    const hx_chacha chacha = {f->keys.keys + key * HX_BLOCK_LEN, HX_BLOCK_LEN, f->span.nonce, CHACHA_ROUNDS};
    hx_chacha_groups(f->stream, &chacha, 0, (blocks - 1) / CHACHA_BLOCKS + 1);
  }
  for (size_t at = 0; at < blocks * HX_BLOCK_LEN; at += HX_BLOCK_LEN) {
    const hx_plane sum = hx_load_plane(s.before + at) ^ hx_load_plane(f->stream + at);
    hx_store_plane(s.column + at, sum ^ (hx_load_plane(s.base + at) & s.mask));
    hx_store_plane(s.running + at, sum);
  }
}

/* Sets column l of a digit to the XOR of the streams x that have bit l set, and of `base` if masks[l] is set. Sets
 * `total` to `seed` XOR all the streams. Those before `first` count as zero.
 *
 * It takes the x in the order of a Gray code, which changes one bit at each step and ends where it began. A running sum
 * goes into column l whenever bit l changes, so the streams that come while that bit is 0 cancel, and so does `seed`.
 */
static void fold(uint8_t *matrix, uint8_t *total, folder *f, size_t digit, size_t first, const uint8_t *seed,
                 const uint8_t *base, const uint32_t *masks) {
  const size_t stride = HX_EXT_COLUMN_LEN(f->span.blocks), len = f->span.blocks * HX_BLOCK_LEN;
  const size_t steps = (size_t)1 << f->k;
  uint8_t *columns = matrix + digit * f->k * stride;
  const uint8_t *so_far[MAX_K] = {0}; /* Where each column is, once a stream has gone into it. */
  for (size_t step = first; step < steps; step++) {
    const size_t x = step ^ step >> 1, l = hx_min((size_t)__builtin_ctz((unsigned)step + 1), f->k - 1);
    const int busy = l < BUSY_COLUMNS && step + ((size_t)2 << l) < steps;
    const hx_stream_sums sums = {
        .running = step + 1 == steps ? total : f->sum,
        .before = step == first ? seed : f->sum,
        .column = busy ? f->busy[l] : columns + l * stride,
        .base = so_far[l] ? so_far[l] : base,
        .mask = so_far[l] ? UINT32_MAX : masks[l],
    };
    add_stream(sums, f, digit * steps + x);
    so_far[l] = sums.column;
  }
  for (size_t l = 0; l < f->k; l++) memset(columns + l * stride + len, 0, stride - len);
}

void hx_ext_receiver_matrix(uint8_t *matrix, uint8_t *corrections, const uint8_t *keys, const uint8_t *choices,
                            const uint8_t *code, size_t bits, size_t bands, size_t log_k, size_t blocks, size_t by_aes,
                            uint64_t nonce) {
  const size_t stride = HX_EXT_COLUMN_LEN(blocks), len = blocks * HX_BLOCK_LEN;
  const uint32_t masks[MAX_K] = {0};
  folder f;
  start(&f, keys, by_aes, bands, log_k, blocks, nonce);
  for (size_t j = 0; j < HX_EXT_DIGITS(bands, log_k); j++) {
    const uint8_t *coded = f.zeros; /* This digit's column of the choices' codewords. */
    for (size_t bit = 0; bit < bits; bit++) {
      if (!hx_ext_code_bit(code, bands, bit, j * f.k)) continue;
      if (coded != f.zeros) hx_xor_bytes(f.sum, coded, choices + bit * stride, len);
      coded = coded == f.zeros ? choices + bit * stride : f.sum;
    }
    fold(matrix, corrections + j * len, &f, j, 0, coded, f.zeros, masks);
  }
  hx_wipe(&f, sizeof f);
}

void hx_ext_sender_matrix(uint8_t *matrix, const uint8_t *corrections, const uint8_t *keys, const uint8_t *delta,
                          size_t bands, size_t log_k, size_t blocks, size_t by_aes, uint64_t nonce) {
  uint32_t masks[MAX_K] = {0};
  folder f;
  start(&f, keys, by_aes, bands, log_k, blocks, nonce);
  for (size_t j = 0; j < HX_EXT_DIGITS(bands, log_k); j++) {
    for (size_t l = 0; l < f.k; l++) masks[l] = hx_mask_bit(delta, j * f.k + l);
    fold(matrix, f.sum, &f, j, 1, f.zeros, corrections + j * blocks * HX_BLOCK_LEN, masks);
  }
  hx_wipe(masks, sizeof masks);
  hx_wipe(&f, sizeof f);
}
