/* A recorded call, as record.js writes it: a header, then for each argument a 64-bit number. For an array that number
 * counts the bytes that follow it. */
#ifndef HX_TESTS_CALL_H
#define HX_TESTS_CALL_H
#include "bindings/entry.h"
#include <stdbool.h>
#include <string.h>

typedef struct {
  char name[52];
  uint32_t secrets; /* Bit i is set if argument i is to be tracked. */
  int32_t status;   /* What the kernel returned. */
  uint32_t options; /* The fuzzer's. */
} call_header;

typedef struct {
  call_header header;
  const hx_entry *entry;
  size_t count;
  uint64_t numbers[HX_MAX_ARGUMENTS];
  const uint8_t *bytes[HX_MAX_ARGUMENTS]; /* Each comes just after its number. */
} recorded_call;

static inline size_t element_len(char kind) { return kind >= 'a' ? 1 : sizeof(uint32_t); }

/* Returns false if the bytes are not a call of a kernel in hx_entries. */
static inline bool parse_call(recorded_call *call, const uint8_t *data, size_t len) {
  if (len < sizeof call->header) return false;
  memcpy(&call->header, data, sizeof call->header);
  call->entry = NULL;
  for (size_t i = 0; i < hx_entry_count; i++)
    if (strncmp(hx_entries[i].name, call->header.name, sizeof call->header.name) == 0) call->entry = hx_entries + i;
  if (!call->entry) return false;
  call->count = strlen(call->entry->kinds);
  size_t at = sizeof call->header;
  for (size_t i = 0; i < call->count; i++) {
    if (len - at < sizeof(uint64_t)) return false;
    memcpy(&call->numbers[i], data + at, sizeof(uint64_t));
    at += sizeof(uint64_t);
    call->bytes[i] = data + at;
    if (call->entry->kinds[i] == 'n') continue;
    if (call->numbers[i] > len - at) return false;
    at += call->numbers[i];
  }
  return true;
}

#endif
