#include "replay.h"
#include <stdio.h>

/* Prints a line for the call: "result", its status, and each argument's bytes as they are afterwards. */
int32_t invoke(const hx_entry *entry, const hx_argument *arguments, const size_t *lens) {
  const int32_t status = entry->call(arguments);
  printf("result %d", status);
  for (size_t i = 0; entry->kinds[i]; i++) {
    printf(" ");
    for (size_t at = 0; at < lens[i]; at++) printf("%02x", ((const uint8_t *)arguments[i].array)[at]);
  }
  printf("\n");
  return status;
}
