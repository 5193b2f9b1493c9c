/* Asking the system for huge pages. A gather over a large array otherwise misses the TLB at nearly every row. */
#ifndef HX_BINDINGS_PAGES_H
#define HX_BINDINGS_PAGES_H
#include "bindings/entry.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

#define HX_HUGE_PAGE_LEN ((uintptr_t)1 << 21)
#define HX_MADV_COLLAPSE 25 /* Linux 6.1 has it, but older C libraries lack the name. */

/* Takes bytes and a flag. Pages not yet touched will be huge; with the flag, those already in use are merged now, which
 * takes as long as copying them. The contents never change, and a system that cannot do this is no worse off. */
static int32_t hx_prefer_huge_pages(const hx_argument *arguments) {
#ifdef MADV_HUGEPAGE
  const size_t len = (size_t)arguments[0].number, skip = -(uintptr_t)arguments[0].array % HX_HUGE_PAGE_LEN;
  if (len < skip + HX_HUGE_PAGE_LEN) return HX_OK;
  uint8_t *start = (uint8_t *)arguments[0].array + skip;
  const size_t whole_len = (len - skip) & ~(HX_HUGE_PAGE_LEN - 1);
  if (madvise(start, whole_len, MADV_HUGEPAGE) == 0 && arguments[1].number != 0)
    (void)madvise(start, whole_len, HX_MADV_COLLAPSE);
#else
  (void)arguments;
#endif
  return HX_OK;
}

static const hx_entry hx_pages_entry = {.name = "preferHugePages", .kinds = "in", .call = hx_prefer_huge_pages};

#endif
