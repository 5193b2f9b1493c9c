/* The Node-API binding. Kernels work in place on the caller's typed arrays. */
#include "backend/cpu.h"
#include "bindings/entry.h"
#include <node_api.h>
#include <stdbool.h>
#include <string.h>

static bool read_argument(hx_argument *out, napi_env env, napi_value value, char kind) {
  if (kind == 'n') return napi_get_value_double(env, value, &out->number) == napi_ok;
  napi_typedarray_type type;
  size_t length;
  if (napi_get_typedarray_info(env, value, &type, &length, &out->array, NULL, NULL) != napi_ok) return false;
  static uint32_t nothing; /* An empty array may have no address, and even memcpy of no bytes needs one. */
  if (length == 0) out->array = &nothing;
  out->number = (double)length;
  return type == (kind >= 'a' ? napi_uint8_array : napi_uint32_array);
}

static napi_value call_kernel(napi_env env, napi_callback_info info) {
  napi_value values[HX_MAX_ARGUMENTS], result = NULL;
  size_t given = HX_MAX_ARGUMENTS;
  void *data;
  if (napi_get_cb_info(env, info, &given, values, NULL, &data) != napi_ok) return NULL;
  const hx_entry *entry = data;
  hx_argument arguments[HX_MAX_ARGUMENTS];
  int32_t read = 0;
  while (entry->kinds[read] && read_argument(&arguments[read], env, values[read], entry->kinds[read])) read++;
  napi_create_int32(env, entry->kinds[read] ? HX_REFUSED + read : entry->call(arguments), &result);
  return result;
}

/* cpuFeatures(mask?) hides the features outside the mask, if one is given, and returns those left. */
static napi_value cpu_features(napi_env env, napi_callback_info info) {
  napi_value value, result = NULL;
  size_t given = 1;
  uint32_t mask;
  if (napi_get_cb_info(env, info, &given, &value, NULL, NULL) != napi_ok) return NULL;
  if (napi_get_value_uint32(env, value, &mask) == napi_ok) hx_cpu_restrict(mask);
  napi_create_uint32(env, hx_cpu_features(), &result);
  return result;
}

static bool add_function(napi_env env, napi_value exports, const char *name, napi_callback callback, const void *data) {
  napi_value function;
  return napi_create_function(env, name, NAPI_AUTO_LENGTH, callback, (void *)data, &function) == napi_ok &&
         napi_set_named_property(env, exports, name, function) == napi_ok;
}

NAPI_MODULE_INIT() {
  for (size_t i = 0; i < hx_entry_count; i++)
    if (!add_function(env, exports, hx_entries[i].name, call_kernel, &hx_entries[i])) return NULL;
  return add_function(env, exports, "cpuFeatures", cpu_features, NULL) ? exports : NULL;
}
