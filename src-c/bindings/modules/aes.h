/* AES as a primitive. */
#include "aes/aes.h"
