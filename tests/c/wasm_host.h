/* Follows a module that wasm2c has translated under the name m, and calls it as src-ts/kernels/wasm.ts would. */
#include "replay.h"
#include <stdlib.h>

static w2c_m instance;

/* Where the arguments of the current call lie in the module's memory. */
static uint32_t slots;

#ifdef DECLASSIFIES
void w2c_env_hx_declassify(struct w2c_env *env, u32 address, u32 len) {
  VALGRIND_MAKE_MEM_DEFINED(instance.w2c_memory.data + address, len);
}
#define IMPORTS , NULL
#else
#define IMPORTS
#endif

int32_t invoke(const hx_entry *entry, const hx_argument *arguments, const size_t *lens) {
  if (!slots) {
    wasm_rt_init();
    wasm2c_m_instantiate(&instance IMPORTS);
    slots = (*w2c_m_0x5F_heap_base(&instance) + 63) & ~63U;
  }
  wasm_rt_memory_t *memory = &instance.w2c_memory;
  uint32_t end = slots + 16 * HX_MAX_ARGUMENTS;
  for (size_t i = 0; entry->kinds[i]; i++) {
    const uint32_t start = end;
    end = (start + lens[i] + 63) & ~63U;
    if (end > memory->size) wasm_rt_grow_memory(memory, (end - memory->size) / 65536 + 1);
    memcpy(memory->data + slots + 16 * i, &arguments[i].number, sizeof(double));
    memcpy(memory->data + slots + 16 * i + 8, &start, sizeof start);
    if (lens[i]) memcpy(memory->data + start, arguments[i].array, lens[i]);
  }
  const int32_t status = entry->call(NULL);
  memset(memory->data, 0, *w2c_m_0x5F_stack_high(&instance));
  return status;
}
