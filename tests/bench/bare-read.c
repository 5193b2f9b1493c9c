/* An addon whose one function reads every byte of an array as fast as one core can: the yardstick for a scan. */
#include "backend/vector.h"
#include <node_api.h>

enum { LINE_LEN = 64, STEP_LEN = 4 * LINE_LEN, AHEAD = 4096 };

static napi_value read_all(napi_env env, napi_callback_info info) {
  napi_value array, result = NULL;
  size_t given = 1, len;
  uint8_t *bytes;
  if (napi_get_cb_info(env, info, &given, &array, NULL, NULL) != napi_ok ||
      napi_get_typedarray_info(env, array, NULL, &len, (void **)&bytes, NULL, NULL) != napi_ok)
    return NULL;
  hx_u8v sum = {0};
  for (size_t at = 0; at + STEP_LEN <= len; at += STEP_LEN) {
    HX_UNROLL for (size_t i = 0; i < STEP_LEN; i += LINE_LEN) __builtin_prefetch(bytes + at + i + AHEAD);
    HX_UNROLL for (size_t i = 0; i < STEP_LEN; i += HX_VECTOR_LEN) sum ^= hx_load_vector(bytes + at + i);
  }
  uint32_t total = 0;
  for (size_t i = 0; i < HX_VECTOR_LEN; i++) total += sum[i];
  napi_create_uint32(env, total, &result);
  return result;
}

NAPI_MODULE_INIT() {
  (void)exports;
  napi_value function = NULL;
  napi_create_function(env, "readAll", NAPI_AUTO_LENGTH, read_all, NULL, &function);
  return function;
}
