/* The base OTs over ristretto255. docs/spec/base-ot.md defines them, and messages.h the layout of a batch.
 *
 * Each has the sender's offer, the receiver's request, and a kernel for each party's keys. A party's `secret` is 64
 * fresh bytes for each of its scalars, kept from its first kernel to its second. A `seed` is 64 fresh bytes for a point
 * whose logarithm nobody knows, and is used once.
 *
 * A batch can be done in slices: `first` is the number, within the whole batch, of the first transfer in the arrays.
 *
 * A kernel that reads the peer's points returns -1 - j if point j of that message is invalid or the identity. */
#ifndef HX_BASEOT_PROTOCOLS_H
#define HX_BASEOT_PROTOCOLS_H
#include "baseot/messages.h"

#define HX_BASEOT_POINT_LEN 32
#define HX_BASEOT_SECRET_LEN 64
#define HX_BASEOT_SEED_LEN 64
#define HX_BASEOT_SID_LEN 32
#define HX_BASEOT_SALT_LEN 16

/* A = a*G, which starts every offer. */
HX_KERNEL void hx_baseot_offer(HX_OUT(HX_BASEOT_POINT_LEN) offer, HX_SECRET HX_IN(HX_BASEOT_SECRET_LEN) secret);

/* Masny and Rindal, ePrint 2019/706, figure 8, with the tags of McQuoid, Rosulek and Roy, ePrint 2021/682. */
HX_KERNEL void hx_masny_rindal_request(HX_OUT(count * 2 * HX_BASEOT_POINT_LEN) request, HX_IN(HX_BASEOT_SID_LEN) sid,
                                       HX_SECRET HX_IN(count *HX_BASEOT_SECRET_LEN) secret,
                                       HX_SECRET HX_IN(count *HX_BASEOT_SEED_LEN) seeds,
                                       HX_SECRET HX_IN_WORDS(count) choices, HX_RANGE(0, HX_BASEOT_MAX_COUNT) count,
                                       HX_RANGE(0, HX_BASEOT_MAX_COUNT) first);

HX_KERNEL int hx_masny_rindal_sender_keys(HX_OUT(2 * count * HX_BASEOT_KEY_LEN) keys, HX_IN(HX_BASEOT_SID_LEN) sid,
                                          HX_IN(HX_BASEOT_POINT_LEN) offer,
                                          HX_IN(count * 2 * HX_BASEOT_POINT_LEN) request,
                                          HX_SECRET HX_IN(HX_BASEOT_SECRET_LEN) secret,
                                          HX_RANGE(0, HX_BASEOT_MAX_COUNT) count,
                                          HX_RANGE(0, HX_BASEOT_MAX_COUNT) first);

HX_KERNEL int
hx_masny_rindal_receiver_keys(HX_OUT(count *HX_BASEOT_KEY_LEN) keys, HX_IN(HX_BASEOT_SID_LEN) sid,
                              HX_IN(HX_BASEOT_POINT_LEN) offer, HX_IN(count * 2 * HX_BASEOT_POINT_LEN) request,
                              HX_SECRET HX_IN(count *HX_BASEOT_SECRET_LEN) secret, HX_SECRET HX_IN_WORDS(count) choices,
                              HX_RANGE(0, HX_BASEOT_MAX_COUNT) count, HX_RANGE(0, HX_BASEOT_MAX_COUNT) first);

/* Chou and Orlandi, ePrint 2015/267, 1 of n. */
HX_KERNEL int hx_chou_orlandi_request(HX_OUT(count *HX_BASEOT_POINT_LEN) request, HX_IN(HX_BASEOT_POINT_LEN) offer,
                                      HX_SECRET HX_IN(count *HX_BASEOT_SECRET_LEN) secret,
                                      HX_SECRET HX_IN_WORDS(count) choices, HX_RANGE(2, HX_BASEOT_MAX_N) n,
                                      HX_RANGE(0, HX_BASEOT_MAX_COUNT) count);

HX_KERNEL int hx_chou_orlandi_sender_keys(HX_OUT(n *count *HX_BASEOT_KEY_LEN) keys, HX_IN(HX_BASEOT_SID_LEN) sid,
                                          HX_IN(HX_BASEOT_POINT_LEN) offer, HX_IN(count *HX_BASEOT_POINT_LEN) request,
                                          HX_SECRET HX_IN(HX_BASEOT_SECRET_LEN) secret, HX_RANGE(2, HX_BASEOT_MAX_N) n,
                                          HX_RANGE(0, HX_BASEOT_MAX_COUNT) count,
                                          HX_RANGE(0, HX_BASEOT_MAX_COUNT) first);

HX_KERNEL int hx_chou_orlandi_receiver_keys(HX_OUT(count *HX_BASEOT_KEY_LEN) keys, HX_IN(HX_BASEOT_SID_LEN) sid,
                                            HX_IN(HX_BASEOT_POINT_LEN) offer, HX_IN(count *HX_BASEOT_POINT_LEN) request,
                                            HX_SECRET HX_IN(count *HX_BASEOT_SECRET_LEN) secret,
                                            HX_SECRET HX_IN_WORDS(count) choices,
                                            HX_RANGE(0, HX_BASEOT_MAX_COUNT) count,
                                            HX_RANGE(0, HX_BASEOT_MAX_COUNT) first);

/* Naor and Pinkas, SODA 2001, with a random oracle. `offer` is A and C; the caller commits to the salt. */
HX_KERNEL void hx_naor_pinkas_offer(HX_OUT(2 * HX_BASEOT_POINT_LEN) offer, HX_SECRET HX_IN(HX_BASEOT_SECRET_LEN) secret,
                                    HX_SECRET HX_IN(HX_BASEOT_SEED_LEN) seed);

HX_KERNEL int hx_naor_pinkas_request(HX_OUT(count *HX_BASEOT_POINT_LEN) request, HX_IN(2 * HX_BASEOT_POINT_LEN) offer,
                                     HX_SECRET HX_IN(count *HX_BASEOT_SECRET_LEN) secret,
                                     HX_SECRET HX_IN_WORDS(count) choices, HX_RANGE(0, HX_BASEOT_MAX_COUNT) count);

HX_KERNEL int hx_naor_pinkas_sender_keys(HX_OUT(2 * count * HX_BASEOT_KEY_LEN) keys, HX_IN(HX_BASEOT_SID_LEN) sid,
                                         HX_IN(2 * HX_BASEOT_POINT_LEN) offer,
                                         HX_IN(count *HX_BASEOT_POINT_LEN) request, HX_IN(HX_BASEOT_SALT_LEN) salt,
                                         HX_SECRET HX_IN(HX_BASEOT_SECRET_LEN) secret,
                                         HX_RANGE(0, HX_BASEOT_MAX_COUNT) count,
                                         HX_RANGE(0, HX_BASEOT_MAX_COUNT) first);

HX_KERNEL int hx_naor_pinkas_receiver_keys(HX_OUT(count *HX_BASEOT_KEY_LEN) keys, HX_IN(HX_BASEOT_SID_LEN) sid,
                                           HX_IN(2 * HX_BASEOT_POINT_LEN) offer,
                                           HX_IN(count *HX_BASEOT_POINT_LEN) request, HX_IN(HX_BASEOT_SALT_LEN) salt,
                                           HX_SECRET HX_IN(count *HX_BASEOT_SECRET_LEN) secret,
                                           HX_SECRET HX_IN_WORDS(count) choices, HX_RANGE(0, HX_BASEOT_MAX_COUNT) count,
                                           HX_RANGE(0, HX_BASEOT_MAX_COUNT) first);

#endif
