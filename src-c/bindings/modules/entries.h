/* The kernels that build a replica: they seal its entries and place them in buckets. */
#include "keccak/batch.h"
#include "keccak/shake.h"
#include "replica/entry.h"
#include "replica/place.h"
