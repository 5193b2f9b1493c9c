/* libFuzzer's target. An input is a recorded call. Its numbers decide each array's length, and the recorded bytes are
 * cut or repeated to fill it, so valid points and keys stay valid when a count changes. Every array is a heap block of
 * exactly its size. */
#include "backend/cpu.h"
#include "call.h"
#include "shape.h"
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MISALIGNED = 1, NARROW = 2, OPTIONS = 4 };

/* A call's arrays may total this much more than twice its input. */
#define SLACK_LEN 4096

/* A slow kernel gets at least this many inputs, which is more than it has seeds. */
#define MIN_INPUTS 24

static size_t inputs;

__attribute__((destructor)) static void print_inputs(void) { (void)fprintf(stderr, "ran %zu inputs\n", inputs); }

/* libFuzzer's own limit is in whole seconds of the wall clock. FUZZ_CPU_MS is finer, and ignores the machine's load. */
static bool has_time(void) {
  const char *limit = getenv("FUZZ_CPU_MS");
  return !limit || inputs < MIN_INPUTS || clock() / (CLOCKS_PER_SEC / 1000) < strtol(limit, NULL, 10);
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t len, size_t max_len);

/* Fills in the numbers and lengths, and returns whether the call is one to run. */
static bool set_shape(hx_argument *arguments, const recorded_call *call, size_t input_len) {
  const kernel_shape *shape = &kernel_shapes[call->entry - hx_entries];
  double largest = 0, total = 0;
  bool empty = false;
  for (size_t i = 0; i < call->count; i++) {
    if (call->entry->kinds[i] != 'n') continue;
    arguments[i].number = (double)call->numbers[i];
    if (!hx_in_range(arguments[i].number, shape->ranges[i][0], shape->ranges[i][1])) return false;
    if (arguments[i].number > largest) largest = arguments[i].number;
  }
  shape->set_lengths(arguments);
  for (size_t i = 0; i < call->count; i++) {
    if (call->entry->kinds[i] == 'n') continue;
    total += arguments[i].number * (double)element_len(call->entry->kinds[i]);
    empty |= arguments[i].number == 0;
  }
  /* Billions of empty items take no room, but they do take time. */
  return total <= 2 * (double)input_len + SLACK_LEN && !(empty && largest > 1 << 16);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t len) {
  recorded_call call;
  hx_argument arguments[HX_MAX_ARGUMENTS] = {0};
  uint8_t *blocks[HX_MAX_ARGUMENTS] = {0};
  if (!has_time() || !parse_call(&call, data, len) || !set_shape(arguments, &call, len)) return 0;
  inputs++;
  for (size_t i = 0; i < call.count; i++) {
    const char kind = call.entry->kinds[i];
    if (kind == 'n') continue;
    const size_t array_len = (size_t)arguments[i].number * element_len(kind), recorded_len = call.numbers[i];
    /* An empty array lies at the end of a block, since malloc(0) gives a byte. */
    const size_t offset = array_len == 0 ? 8 : kind >= 'a' && (call.header.options & MISALIGNED);
    blocks[i] = calloc(offset + array_len, 1);
    arguments[i].array = blocks[i] + offset;
    for (size_t at = 0; recorded_len > 0 && at < array_len; at += recorded_len)
      memcpy(blocks[i] + offset + at, call.bytes[i], hx_min(recorded_len, array_len - at));
  }
  hx_cpu_restrict(call.header.options & NARROW ? HX_CPU_X86 : UINT32_MAX);
  if (call.entry->call(arguments) < HX_REFUSED + HX_MAX_ARGUMENTS) abort();
  for (size_t i = 0; i < call.count; i++) free(blocks[i]);
  return 0;
}

/* A value at which something is likely to go wrong: an end of the range, or next to another of the call's numbers. */
static uint64_t telling_value(const recorded_call *call, size_t i, unsigned *seed) {
  const double *range = kernel_shapes[call->entry - hx_entries].ranges[i];
  const uint64_t nudge = (uint64_t)rand_r(seed) % 3 - 1;
  switch (rand_r(seed) % 8) {
  case 0:
    return (uint64_t)range[rand_r(seed) % 2];
  case 1:
    return ((uint64_t)1 << rand_r(seed) % 33) + nudge;
  case 2:
    return (uint64_t)range[0] + rand_r(seed) % 4;
  case 3:
  case 4:
    return rand_r(seed) % 70;
  default:
    return call->numbers[rand_r(seed) % call->count] + nudge;
  }
}

/* Changes one argument in place. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t len, size_t max_len, unsigned seed) {
  recorded_call call;
  if (!has_time() || !parse_call(&call, data, len)) return hx_min(len, max_len);
  call.header.options = rand_r(&seed) % OPTIONS;
  memcpy(data, &call.header, sizeof call.header);
  const size_t i = rand_r(&seed) % call.count, array_len = call.numbers[i];
  uint8_t *bytes = data + (call.bytes[i] - data);
  const uint64_t value = telling_value(&call, i, &seed);
  const int choice = rand_r(&seed) % 8;
  if (call.entry->kinds[i] == 'n')
    memcpy(bytes - sizeof value, &value, sizeof value);
  else if (choice == 0)
    memset(bytes, rand_r(&seed) % 2 ? 0xff : 0, array_len);
  else if (choice < 4 && array_len >= 4)
    memcpy(bytes + rand_r(&seed) % (array_len / 4) * 4, &value, 4);
  else if (array_len > 0)
    LLVMFuzzerMutate(bytes, array_len, array_len);
  return len;
}
