/* Stands in for valgrind's header in WebAssembly, where HX_DECLASSIFY becomes a call to wasm_host.h. */
#ifndef HX_TESTS_MEMCHECK_H
#define HX_TESTS_MEMCHECK_H
#include <stddef.h>

__attribute__((import_module("env"), import_name("hx_declassify"))) void hx_declassify(const void *bytes, size_t len);

#define VALGRIND_MAKE_MEM_DEFINED(bytes, len) hx_declassify(bytes, len)

#endif
