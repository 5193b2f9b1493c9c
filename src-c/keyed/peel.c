#include "keyed/peel.h"
#include "backend/vector.h"

/* A cell counts its row's keys, and holds the XOR of their numbers and of their rows in the next two segments, taken
 * cyclically. With one key left, it spells out that key. */
enum { DEGREE, KEY, NEXT, PREVIOUS };

/* The degree of a row that has become a home. */
#define HOME UINT32_MAX

/* How far ahead in the queue to prefetch. */
enum { AHEAD = 8 };

HX_INLINE size_t cell_at(uint32_t row) { return (size_t)row * HX_PEEL_CELL_WORDS; }

/* Adds a key to the cell of its row number s, or takes it away, and returns the new degree. */
HX_INLINE uint32_t toggle(uint32_t *cells, const uint32_t indices[3], size_t s, uint32_t key, int change) {
  uint32_t *cell = cells + cell_at(indices[s]);
  cell[KEY] ^= key;
  cell[NEXT] ^= indices[(s + 1) % 3];
  cell[PREVIOUS] ^= indices[(s + 2) % 3];
  return cell[DEGREE] += (uint32_t)change;
}

int hx_peel_link_vartime(uint32_t *cells, size_t rows, const uint32_t *indices, uint32_t first, size_t count) {
  for (size_t i = 0; i < 3 * count; i++) {
    if (indices[i] >= rows) return HX_INVALID;
    __builtin_prefetch(cells + cell_at(indices[i]));
  }
  for (size_t i = 0; i < count; i++) {
    for (size_t s = 0; s < 3; s++) toggle(cells, indices + 3 * i, s, first + (uint32_t)i, 1);
  }
  return HX_OK;
}

/* Prefetching takes two steps: first the cell of a queued row, and later the item that each row of its key has. */
HX_INLINE void prefetch_cell(const uint32_t *cells, size_t rows, uint32_t row) {
  if (row < rows) __builtin_prefetch(cells + cell_at(row));
}

HX_INLINE void prefetch_items(const void *items, size_t item_len, const uint32_t *cells, size_t rows, uint32_t row) {
  if (row >= rows) return;
  const uint32_t indices[3] = {row, cells[cell_at(row) + NEXT], cells[cell_at(row) + PREVIOUS]};
  for (size_t s = 0; s < 3; s++) {
    if (indices[s] < rows) __builtin_prefetch((const uint8_t *)items + indices[s] * item_len);
  }
}

int hx_peel_vartime(uint32_t *progress, uint32_t *cells, uint32_t *queue, size_t rows, uint32_t *homes, size_t keys,
                    size_t steps) {
  uint32_t scanned = progress[HX_PEEL_SCANNED];
  uint32_t queued = progress[HX_PEEL_QUEUED];
  uint32_t taken = progress[HX_PEEL_TAKEN];
  if (queued > scanned || scanned > rows) return HX_INVALID;

  for (; steps > 0 && scanned < rows; steps--, scanned++) {
    queue[queued] = scanned;
    queued += cells[cell_at(scanned) + DEGREE] == 1;
  }
  for (; steps > 0 && taken < queued; steps--, taken++) {
    if (queued - taken > 2 * AHEAD) {
      prefetch_cell(cells, rows, queue[taken + 2 * AHEAD]);
      prefetch_items(cells, HX_PEEL_CELL_WORDS * sizeof *cells, cells, rows, queue[taken + AHEAD]);
    }
    const uint32_t row = queue[taken];
    if (row >= rows) return HX_INVALID;
    uint32_t *cell = cells + cell_at(row);
    if (cell[DEGREE] != 1) continue; /* Its key has found a home elsewhere. */
    const uint32_t key = cell[KEY];
    const uint32_t indices[3] = {row, cell[NEXT], cell[PREVIOUS]};
    if (key >= keys || indices[1] >= rows || indices[2] >= rows) return HX_INVALID;
    cell[DEGREE] = HOME;
    homes[key] = row;
    progress[HX_PEEL_PEELED]++;
    /* Degrees only fall, so no row is queued twice. */
    for (size_t s = 1; s < 3; s++) {
      if (toggle(cells, indices, s, key, -1) == 1 && queued < rows) queue[queued++] = indices[s];
    }
  }

  progress[HX_PEEL_SCANNED] = scanned;
  progress[HX_PEEL_QUEUED] = queued;
  progress[HX_PEEL_TAKEN] = taken;
  return scanned < rows || taken < queued;
}

int hx_peel_solve_vartime(uint8_t *table, size_t row_len, const uint32_t *cells, const uint32_t *queue, size_t rows,
                          size_t start, size_t end) {
  if (end > rows) return HX_INVALID;
  for (size_t i = end; i-- > start;) {
    if (i / 2 >= AHEAD) {
      prefetch_cell(cells, rows, queue[i - AHEAD - AHEAD]);
      prefetch_items(table, row_len, cells, rows, queue[i - AHEAD]);
    }
    if (queue[i] >= rows) return HX_INVALID;
    const uint32_t *cell = cells + cell_at(queue[i]);
    if (cell[DEGREE] != HOME) continue;
    uint8_t *home = table + queue[i] * row_len;
    for (size_t other = NEXT; other <= PREVIOUS; other++) {
      if (cell[other] >= rows) return HX_INVALID;
      hx_xor_bytes(home, home, table + cell[other] * row_len, row_len);
    }
  }
  return HX_OK;
}
