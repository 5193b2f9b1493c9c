/* Replays the calls in the files named, under valgrind, with their secrets undefined: memcheck then reports each branch
 * and address that depends on one. Prints a line for each call: the kernel, the number of reports, and whether it
 * returned what was recorded. */
#include "replay.h"
#include "call.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <valgrind/memcheck.h>

static void replay(const recorded_call *call) {
  hx_argument arguments[HX_MAX_ARGUMENTS] = {0};
  size_t lens[HX_MAX_ARGUMENTS] = {0};
  for (size_t i = 0; i < call->count; i++) {
    const char kind = call->entry->kinds[i];
    const bool hidden = (call->header.secrets >> i & 1) || kind == 'o' || kind == 'O';
    const uint64_t number = kind == 'n' ? call->numbers[i] : call->numbers[i] / element_len(kind);
    arguments[i].number = (double)number;
    if (kind == 'n') {
      if (hidden) VALGRIND_MAKE_MEM_UNDEFINED(&arguments[i].number, sizeof(double));
      continue;
    }
    lens[i] = call->numbers[i];
    arguments[i].array = memcpy(malloc(lens[i] + 1), call->bytes[i], lens[i]);
    if (hidden) VALGRIND_MAKE_MEM_UNDEFINED(arguments[i].array, lens[i]);
  }
  VALGRIND_PRINTF("call %s\n", call->entry->name);
  const unsigned before = VALGRIND_COUNT_ERRORS;
  int32_t status = invoke(call->entry, arguments, lens);
  (void)VALGRIND_CHECK_VALUE_IS_DEFINED(status); /* JavaScript branches on it. */
  VALGRIND_MAKE_MEM_DEFINED(&status, sizeof status);
  printf("%s %u %d\n", call->entry->name, VALGRIND_COUNT_ERRORS - before, status == call->header.status);
  for (size_t i = 0; i < call->count; i++) free(arguments[i].array);
}

int main(int argc, char **argv) {
  static uint8_t data[1 << 26];
  for (int i = 1; i < argc; i++) {
    struct stat about;
    if (stat(argv[i], &about) != 0 || (size_t)about.st_size > sizeof data) return EXIT_FAILURE;
    FILE *file = fopen(argv[i], "rb");
    if (!file) return EXIT_FAILURE;
    recorded_call call;
    /* Valgrind checks all of a read's buffer, so asking for more than the file would take longer than the call. */
    const size_t len = fread(data, 1, (size_t)about.st_size, file);
    if (fclose(file) != 0 || !parse_call(&call, data, len)) return EXIT_FAILURE;
    replay(&call);
  }
  return EXIT_SUCCESS;
}
