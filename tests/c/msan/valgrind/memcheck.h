/* Stands in for valgrind's header under MemorySanitizer, which also reports each branch and address that depends on an
 * undefined value. host.c counts its reports. */
#ifndef HX_TESTS_MEMCHECK_H
#define HX_TESTS_MEMCHECK_H
#include <sanitizer/msan_interface.h>
#include <stdio.h>

extern unsigned report_count;

#define VALGRIND_COUNT_ERRORS report_count
#define VALGRIND_MAKE_MEM_DEFINED(bytes, len) __msan_unpoison(bytes, len)
#define VALGRIND_MAKE_MEM_UNDEFINED(bytes, len) __msan_poison(bytes, len)
#define VALGRIND_CHECK_VALUE_IS_DEFINED(value) __msan_check_mem_is_initialized(&(value), sizeof(value))
#define VALGRIND_PRINTF(...) (void)fprintf(stderr, __VA_ARGS__)

#endif
