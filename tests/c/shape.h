/* What a kernel's declaration says of its arguments. harness.js generates these, in the order of hx_entries. */
#ifndef HX_TESTS_SHAPE_H
#define HX_TESTS_SHAPE_H
#include "bindings/entry.h"

typedef struct {
  double ranges[HX_MAX_ARGUMENTS][2];          /* The least and the most that each number may be. */
  void (*set_lengths)(hx_argument *arguments); /* Given numbers within their ranges. */
} kernel_shape;

extern const kernel_shape kernel_shapes[];

#endif
