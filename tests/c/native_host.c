#include "replay.h"

int32_t invoke(const hx_entry *entry, const hx_argument *arguments, const size_t *lens) {
  (void)lens;
  return entry->call(arguments);
}
