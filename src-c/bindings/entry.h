/* What the two bindings share: every kernel is reached through a generated entry, which checks its arguments. */
#ifndef HX_BINDINGS_ENTRY_H
#define HX_BINDINGS_ENTRY_H
#include "kernel.h"

#define HX_MAX_ARGUMENTS 16

/* An entry returns this plus the position of the first argument that it refuses. */
#define HX_REFUSED INT32_MIN

typedef struct {
  double number; /* The argument, or an array's length in elements. */
  void *array;
} hx_argument;

typedef struct {
  const char *name;
  /* A letter for each argument. Bytes are i, o or u (in, out, updated), words I, O or U, and a number is n. */
  const char *kinds;
  uint32_t secrets; /* Bit i is set if argument i is marked HX_SECRET. */
  int32_t (*call)(const hx_argument *arguments);
} hx_entry;

extern const hx_entry hx_entries[];
extern const size_t hx_entry_count;

/* Whether a number is whole and from min to max. NaN is not. */
HX_INLINE int hx_in_range(double number, double min, double max) {
  return number >= min && number <= max && number == (double)(uint64_t)number;
}

/* Whether two arrays of these many bytes share any. */
HX_INLINE int hx_overlap(const void *a, size_t a_len, const void *b, size_t b_len) {
  return a_len > 0 && b_len > 0 && ((uintptr_t)b - (uintptr_t)a < a_len || (uintptr_t)a - (uintptr_t)b < b_len);
}

#endif
