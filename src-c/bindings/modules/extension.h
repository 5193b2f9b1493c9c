/* OT extension. */
#include "extension/check.h"
#include "extension/matrix.h"
#include "extension/rows.h"
#include "extension/transfer.h"
#include "extension/tree.h"
#include "keccak/shake.h"
