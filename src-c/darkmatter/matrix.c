#include "darkmatter/matrix.h"
#include <string.h>

_Static_assert(HX_DM_ENTRIES_LEN == 128 * HX_DM_ROWS, "a byte for each entry");
_Static_assert(HX_DM_COLUMNS_LEN == 128 / 8 * 2 * HX_DM_PADDED_ROWS, "two planes");
_Static_assert(HX_DM_TABLES_LEN == 128 / 4 * HX_DM_PLANE_LEN * 2 * 16, "two planes of 16 sums");

static void set_trit(uint8_t *nonzero, uint8_t *two, size_t bit, unsigned trit) {
  *nonzero |= (uint8_t)((trit != 0) << bit);
  *two |= (uint8_t)((trit == 2) << bit);
}

void hx_dm_matrix_vartime(uint8_t *entries, uint8_t *columns, uint8_t *tables, const uint8_t *packed, size_t blocks) {
  const size_t n = 128 * blocks;
  unsigned digits = 0;
  for (size_t i = 0; i < HX_DM_ROWS * n; i++) {
    digits = i % 5 == 0 ? packed[i / 5] : digits / 3;
    entries[i] = digits % 3;
  }

  memset(columns, 0, blocks * HX_DM_COLUMNS_LEN);
  memset(tables, 0, blocks * HX_DM_TABLES_LEN);
  for (size_t r = 0; r < HX_DM_ROWS; r++) {
    const uint8_t *row = entries + r * n;
    for (size_t i = 0; i < n; i++) {
      uint8_t *column = columns + i / 8 * 2 * HX_DM_PADDED_ROWS + r;
      set_trit(column, column + HX_DM_PADDED_ROWS, i % 8, row[i]);
    }
    for (size_t group = 0; group < n / 4; group++) {
      uint8_t *table = tables + (group * HX_DM_PLANE_LEN + r / 8) * 32;
      for (unsigned v = 0; v < 16; v++) {
        unsigned sum = 0;
        for (size_t bit = 0; bit < 4; bit++) sum += (v >> bit & 1) * row[4 * group + bit];
        set_trit(table + v, table + 16 + v, r % 8, sum % 3);
      }
    }
  }
}
