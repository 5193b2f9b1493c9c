/* Prints what the processor that runs it is found to have. */
#include "backend/cpu.h"
#include <stdio.h>

int main(void) { return printf("%u", hx_cpu_features()) < 0; }
