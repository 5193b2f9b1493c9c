/* The bit matrix of one batch of OT extension, in the form of SoftSpokenOT (Roy, ePrint 2022/192), of which IKNP is the
 * case k = 1. docs/spec/extension.md has the whole protocol.
 *
 * A matrix has a row for each OT and is stored column after column. Rows come in `blocks` of 128, and columns in
 * `bands` of 128. The columns fall into digits of k = 2^log_k, and each digit has 2^k keys. `choices` is a matrix
 * with a column for each of a choice's `bits`, and `code` has a row of the generator matrix for each. */
#ifndef HX_EXTENSION_MATRIX_H
#define HX_EXTENSION_MATRIX_H
#include "kernel.h"

#define HX_EXT_MAX_BANDS 4
#define HX_EXT_MAX_BITS 76
#define HX_EXT_MAX_BLOCKS 513
#define HX_EXT_MAX_LOG_K 3
#define HX_EXT_MAX_ROWS 65536

#define HX_EXT_DIGITS(bands, log_k) ((bands)*128 >> (log_k))
#define HX_EXT_KEYS_LEN(bands, log_k) (HX_EXT_DIGITS(bands, log_k) * HX_BLOCK_LEN << (1 << (log_k)))
#define HX_EXT_CORRECTIONS_LEN(bands, log_k, blocks) (HX_EXT_DIGITS(bands, log_k) * (blocks)*HX_BLOCK_LEN)

/* A column takes whole groups of AES blocks and then one cache line, so that a row is spread over the cache's sets. */
#define HX_EXT_COLUMN_LEN(blocks) (((blocks) + 7) / 8 * 128 + 64)
#define HX_EXT_MATRIX_LEN(bands, blocks) ((bands)*128 * HX_EXT_COLUMN_LEN(blocks))

/* The receiver's matrix T, and a correction u for each digit. The keys' streams under this nonce are those of
 * aes/streams.h if `by_aes`, and otherwise ChaCha20's. No two batches may share a nonce. */
HX_KERNEL void hx_ext_receiver_matrix(HX_OUT(HX_EXT_MATRIX_LEN(bands, blocks)) matrix,
                                      HX_OUT(HX_EXT_CORRECTIONS_LEN(bands, log_k, blocks)) corrections,
                                      HX_SECRET HX_IN(HX_EXT_KEYS_LEN(bands, log_k)) keys,
                                      HX_SECRET HX_IN(bits *HX_EXT_COLUMN_LEN(blocks)) choices,
                                      HX_IN(bits *bands *HX_BLOCK_LEN) code, HX_RANGE(1, HX_EXT_MAX_BITS) bits,
                                      HX_RANGE(1, HX_EXT_MAX_BANDS) bands, HX_RANGE(0, HX_EXT_MAX_LOG_K) log_k,
                                      HX_RANGE(1, HX_EXT_MAX_BLOCKS) blocks, HX_RANGE(0, 1) by_aes, uint64_t nonce);

/* The sender's matrix Q, whose row i is T's XOR (the codeword of choice i AND delta). Its keys are in the order that
 * hx_ext_stream_keys leaves them, with the one that it lacks first. */
HX_KERNEL void hx_ext_sender_matrix(HX_OUT(HX_EXT_MATRIX_LEN(bands, blocks)) matrix,
                                    HX_IN(HX_EXT_CORRECTIONS_LEN(bands, log_k, blocks)) corrections,
                                    HX_SECRET HX_IN(HX_EXT_KEYS_LEN(bands, log_k)) keys,
                                    HX_SECRET HX_IN(bands *HX_BLOCK_LEN) delta, HX_RANGE(1, HX_EXT_MAX_BANDS) bands,
                                    HX_RANGE(0, HX_EXT_MAX_LOG_K) log_k, HX_RANGE(1, HX_EXT_MAX_BLOCKS) blocks,
                                    HX_RANGE(0, 1) by_aes, uint64_t nonce);

/* Bit `column` of the generator's row `bit`. */
HX_INLINE int hx_ext_code_bit(const uint8_t *code, size_t bands, size_t bit, size_t column) {
  return code[bit * bands * HX_BLOCK_LEN + column / 8] >> column % 8 & 1;
}

#endif
