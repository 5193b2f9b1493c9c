/* Masny and Rindal's random OT on ML-KEM-768 ("Endemic Oblivious Transfer", ePrint 2019/706), for a batch of transfers
 * numbered from i = `first`. Arrays hold one record for each transfer, in order, and choices one bit, lowest first.
 *
 *   randomness  d || z (64) || the decoy's source (2048)     fresh, from the receiver
 *   state       the ML-KEM secret key (2400)                 secret, kept by the receiver
 *   request     rho (32) || r_0 (1152) || r_1 (1152)         receiver to sender
 *   coins       m_0 (32) || m_1 (32)                         fresh, from the sender
 *   reply       ct_0 (1088) || ct_1 (1088)                   sender to receiver
 *   key         16 bytes
 *
 * r_b is 768 numbers mod q = 3329 in ByteEncode12, and sums are taken term by term. XOF_n(label, fields...) is n bytes
 * of SHAKE256 over the label and the fields, each after its length in 4 bytes; i and b are 8 bytes. All integers are
 * little-endian. ToVec reads 2048 bytes as 64 fractions X / 2^256, and gives the first 12 base-q digits of each.
 *
 *   Hk(b, r) = ToVec(XOF_2048("ot1/kem-h", sid, i, b, rho, r))
 *   key_b    = XOF_16("ot1/kem-k", sid, i, b, rho, r_0, r_1, ct_0, ct_1, ss_b)
 *
 * Hk takes rho, and is not the sampler of the matrix: otherwise a receiver could make both keys a column of its matrix,
 * and open both ciphertexts. It rejects nothing, since its time would tell the sender which input was hashed. */
#ifndef HX_MLKEM_OT_H
#define HX_MLKEM_OT_H
#include "kernel.h"

#define HX_MLKEM_OT_SID_LEN 32
#define HX_MLKEM_OT_RANDOMNESS_LEN 2112
#define HX_MLKEM_OT_STATE_LEN 2400
#define HX_MLKEM_OT_REQUEST_LEN 2336
#define HX_MLKEM_OT_COINS_LEN 64
#define HX_MLKEM_OT_REPLY_LEN 2176
#define HX_MLKEM_OT_KEY_LEN 16

/* The receiver, with choice c, makes the key (t, rho) from d || z, and sends r_(1-c) = ToVec(the decoy's source) and
 * r_c = t - Hk(c, r_(1-c)). */
HX_KERNEL void hx_mlkem_ot_request(HX_OUT(count *HX_MLKEM_OT_REQUEST_LEN) requests,
                                   HX_OUT(count *HX_MLKEM_OT_STATE_LEN) state, HX_IN(HX_MLKEM_OT_SID_LEN) sid,
                                   HX_SECRET HX_IN((count + 7) / 8) choices,
                                   HX_SECRET HX_IN(count *HX_MLKEM_OT_RANDOMNESS_LEN) randomness, size_t count,
                                   uint32_t first);

/* The sender makes (ct_b, ss_b) from m_b and the key (r_b + Hk(b, r_(1-b)), rho), for both b. Returns -1 - i, and
 * writes nothing, if request i is the first with a number that is not below q. */
HX_KERNEL int hx_mlkem_ot_reply(HX_OUT(count *HX_MLKEM_OT_REPLY_LEN) replies, HX_OUT(count *HX_MLKEM_OT_KEY_LEN) keys0,
                                HX_OUT(count *HX_MLKEM_OT_KEY_LEN) keys1, HX_IN(HX_MLKEM_OT_SID_LEN) sid,
                                HX_IN(count *HX_MLKEM_OT_REQUEST_LEN) requests,
                                HX_SECRET HX_IN(count *HX_MLKEM_OT_COINS_LEN) coins, size_t count, uint32_t first);

/* The receiver decapsulates ct_c and derives key_c. It cannot fail, since a failure would reveal c: a bad ciphertext
 * gives an unrelated key. */
HX_KERNEL void hx_mlkem_ot_finish(HX_OUT(count *HX_MLKEM_OT_KEY_LEN) keys, HX_IN(HX_MLKEM_OT_SID_LEN) sid,
                                  HX_SECRET HX_IN((count + 7) / 8) choices,
                                  HX_SECRET HX_IN(count *HX_MLKEM_OT_STATE_LEN) state,
                                  HX_IN(count *HX_MLKEM_OT_REQUEST_LEN) requests,
                                  HX_IN(count *HX_MLKEM_OT_REPLY_LEN) replies, size_t count, uint32_t first);

#endif
