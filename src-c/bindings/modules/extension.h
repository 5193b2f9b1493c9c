/* OT extension. */
#include "extension/check.h"
#include "extension/matrix.h"
#include "extension/oracle.h"
#include "extension/rows.h"
#include "extension/transfer.h"
#include "extension/tree.h"
#include "keccak/shake.h"
#include "transfer/flat.h"
#include "transfer/listed.h"
#include "transfer/product.h"

/* The binding wipes the whole stack after each call. */
#define HX_STACK_LEN 65536
