/* The Node-API binding. Kernels work in place on the caller's typed arrays. */
#include "backend/cpu.h"
#include "bindings/entry.h"
#include "bindings/pages.h"
#include "ct.h"
#include <node_api.h>
#include <stdbool.h>
#include <stdlib.h>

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

typedef struct {
  const hx_entry *entry;
  hx_argument arguments[HX_MAX_ARGUMENTS];
  int32_t status;
} kernel_call;

/* Leaves the arguments' values in `values`, and a refusal or HX_OK in the call's status. */
static bool read_call(kernel_call *call, napi_value values[HX_MAX_ARGUMENTS], napi_env env, napi_callback_info info) {
  size_t given = HX_MAX_ARGUMENTS;
  if (napi_get_cb_info(env, info, &given, values, NULL, (void **)&call->entry) != napi_ok) return false;
  const char *kinds = call->entry->kinds;
  int32_t read = 0;
  while (kinds[read] && read_argument(&call->arguments[read], env, values[read], kinds[read])) read++;
  call->status = kinds[read] ? HX_REFUSED + read : HX_OK;
  return true;
}

static void run_call(kernel_call *call) {
  if (call->status == HX_OK) call->status = call->entry->call(call->arguments);
}

static napi_value call_now(napi_env env, napi_callback_info info) {
  napi_value values[HX_MAX_ARGUMENTS], result = NULL;
  kernel_call call;
  if (!read_call(&call, values, env, info)) return NULL;
  run_call(&call);
  napi_create_int32(env, call.status, &result);
  return result;
}

/* A call on one of libuv's threads. The references keep its arrays alive. */
typedef struct {
  kernel_call call;
  napi_ref arrays[HX_MAX_ARGUMENTS];
  napi_deferred deferred;
  napi_async_work work;
} background_job;

static void run_job(napi_env env, void *job) {
  (void)env;
  run_call(&((background_job *)job)->call);
}

static void finish_job(napi_env env, napi_status status, void *data) {
  background_job *job = data;
  napi_value result;
  if (job->deferred && napi_create_int32(env, status == napi_ok ? job->call.status : HX_INVALID, &result) == napi_ok)
    napi_resolve_deferred(env, job->deferred, result);
  for (size_t i = 0; i < HX_MAX_ARGUMENTS; i++)
    if (job->arrays[i]) napi_delete_reference(env, job->arrays[i]);
  if (job->work) napi_delete_async_work(env, job->work);
  hx_wipe(job, sizeof *job);
  free(job);
}

static napi_value call_in_background(napi_env env, napi_callback_info info) {
  napi_value values[HX_MAX_ARGUMENTS], name, promise = NULL;
  background_job *job = calloc(1, sizeof *job);
  bool ok = job && read_call(&job->call, values, env, info);
  for (size_t i = 0; ok && job->call.status == HX_OK && job->call.entry->kinds[i]; i++)
    if (job->call.entry->kinds[i] != 'n') ok = napi_create_reference(env, values[i], 1, &job->arrays[i]) == napi_ok;
  ok = ok && napi_create_string_utf8(env, "helix-ot", NAPI_AUTO_LENGTH, &name) == napi_ok &&
       napi_create_async_work(env, NULL, name, run_job, finish_job, job, &job->work) == napi_ok &&
       napi_create_promise(env, &job->deferred, &promise) == napi_ok &&
       napi_queue_async_work(env, job->work) == napi_ok;
  if (ok) return promise;
  if (job) finish_job(env, napi_generic_failure, job);
  napi_throw_error(env, NULL, "cannot start a kernel in the background");
  return NULL;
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

/* detach(buffer) frees an ArrayBuffer's memory and leaves it empty, as buffer.transfer(0) does from Node 21 on. */
static napi_value detach(napi_env env, napi_callback_info info) {
  napi_value buffer;
  size_t given = 1;
  if (napi_get_cb_info(env, info, &given, &buffer, NULL, NULL) == napi_ok) napi_detach_arraybuffer(env, buffer);
  return NULL;
}

static bool add_function(napi_env env, napi_value exports, const char *name, napi_callback callback, const void *data) {
  napi_value function;
  return napi_create_function(env, name, NAPI_AUTO_LENGTH, callback, (void *)data, &function) == napi_ok &&
         napi_set_named_property(env, exports, name, function) == napi_ok;
}

static bool add_entry(napi_env env, napi_value exports, napi_value background, const hx_entry *entry) {
  return add_function(env, exports, entry->name, call_now, entry) &&
         add_function(env, background, entry->name, call_in_background, entry);
}

NAPI_MODULE_INIT() {
  napi_value background;
  bool ok = napi_create_object(env, &background) == napi_ok &&
            napi_set_named_property(env, exports, "background", background) == napi_ok &&
            add_function(env, exports, "cpuFeatures", cpu_features, NULL) &&
            add_function(env, exports, "detach", detach, NULL) && add_entry(env, exports, background, &hx_pages_entry);
  for (size_t i = 0; ok && i < hx_entry_count; i++) ok = add_entry(env, exports, background, &hx_entries[i]);
  return ok ? exports : NULL;
}
