/* Works out every kernel's lengths with each number at either end of its range. The generated code is compiled to
 * report unsigned arithmetic that wraps, so a kernel's name on stderr is followed by a report if a length does. */
#include "shape.h"
#include <stdio.h>
#include <string.h>

int main(void) {
  for (size_t k = 0; k < hx_entry_count; k++) {
    const size_t count = strlen(hx_entries[k].kinds);
    (void)fprintf(stderr, "call %s\n", hx_entries[k].name);
    for (size_t corner = 0; corner < (size_t)1 << count; corner++) {
      hx_argument arguments[HX_MAX_ARGUMENTS];
      for (size_t i = 0; i < count; i++) arguments[i].number = kernel_shapes[k].ranges[i][corner >> i & 1];
      kernel_shapes[k].set_lengths(arguments);
    }
  }
}
