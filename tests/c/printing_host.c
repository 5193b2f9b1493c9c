#include "replay.h"
#include <stdio.h>

/* FNV-1a. One byte that differs always changes it. */
static unsigned long long digest_of(const uint8_t *bytes, size_t len) {
  unsigned long long digest = 0xcbf29ce484222325;
  for (size_t at = 0; at < len; at++) digest = (digest ^ bytes[at]) * 0x100000001b3;
  return digest;
}

/* Prints a line for the call: "result", its status, and a digest of each argument's bytes as they are afterwards. */
int32_t invoke(const hx_entry *entry, const hx_argument *arguments, const size_t *lens) {
  const int32_t status = entry->call(arguments);
  printf("result %d", status);
  for (size_t i = 0; entry->kinds[i]; i++) printf(" %llx", digest_of(arguments[i].array, lens[i]));
  printf("\n");
  return status;
}
