/* The Feistel order of order.h. Each round's table has room for A entries of 16 bits, and every half is kept below A,
 * so no table can send a lookup astray. */
#include "aes/aes.h"
#include "ct.h"
#include "deck/deal.h"
#include "deck/draw.h"
#include "deck/item.h"
#include "deck/order.h"

#define ROUNDS 12
#define HALF_LANES (HX_VECTOR_LEN / sizeof(uint16_t))

/* Each round runs across this many points, while its table is in the nearest cache. */
#define GROUP 2048

/* Fewer than A points lie past n, and they are less than one in B. So a longer walk needs A > 64 and B > 32, and then
 * has a chance below 2^-300: it means that the tables are not from hx_feistel_tables. */
#define MAX_WALK 64

typedef struct {
  uint32_t low_bits, a, b;
} shape;

static shape shape_of(size_t n) {
  uint32_t low_bits = 0;
  while (((uint64_t)1 << (2 * low_bits)) < n) low_bits++;
  return (shape){low_bits, 1U << low_bits, (((uint32_t)n - 1) >> low_bits) + 1};
}

int hx_feistel_words(size_t n) { return (int)shape_of(n).a * (ROUNDS / 2); }

int hx_feistel_tables(uint32_t *tables, size_t words, size_t n, const uint8_t *key) {
  if (words != (size_t)hx_feistel_words(n)) return HX_INVALID;
  const shape domain = shape_of(n);
  hx_aes_key stream;
  uint32_t random[256];
  const size_t batch = sizeof random / sizeof *random;
  hx_aes_expand(&stream, key, HX_ORDER_KEY_LEN);
  memset(tables, 0, words * sizeof *tables);
  for (size_t round = 0, used = 0; round < ROUNDS; round++) {
    uint16_t *table = (uint16_t *)tables + round * domain.a;
    const uint32_t size = round % 2 ? domain.a : domain.b, bound = round % 2 ? domain.b : domain.a;
    for (uint32_t i = 0, value; i < size; used++) {
      if (used % batch == 0) {
        memset(random, 0, sizeof random);
        hx_aes_stream_xor((uint8_t *)random, &stream, used * sizeof *random, (uint8_t *)random, sizeof random);
      }
      if (hx_draw_vartime(&value, random[used % batch], bound)) table[i++] = (uint16_t)value;
    }
  }
  hx_wipe(&stream, sizeof stream);
  hx_wipe(random, sizeof random);
  return HX_OK;
}

typedef struct {
  const uint16_t *tables;
  shape domain;
  int inverse;
  uint16_t halves[2][GROUP]; /* lo, then hi. */
} network;

/* One round on whole vectors of points. Sums wrap at 2^16, which is right when the modulus is 2^16; any other is at
 * most 2^15, and then the top bit is the sign. */
static void run_round(network *net, size_t round, size_t count) {
  const uint16_t *table = net->tables + round * net->domain.a, *source = net->halves[1 - round % 2];
  uint16_t *target = net->halves[round % 2];
  const uint16_t modulus = (uint16_t)(round % 2 ? net->domain.b : net->domain.a), mask = (uint16_t)(net->domain.a - 1);
  const uint16_t negate = net->inverse ? UINT16_MAX : 0, bias = net->inverse ? 1 : (uint16_t)-modulus;
  for (size_t i = 0; i < count; i += HALF_LANES) {
    hx_u16v steps = {0};
    HX_UNROLL for (size_t lane = 0; lane < HALF_LANES; lane++) steps[lane] = table[source[i + lane]];
    const hx_u16v sum = (hx_u16v)hx_load_vector(target + i) + (steps ^ negate) + bias;
    hx_store_vector(target + i, (hx_u8v)((sum + ((hx_u16v)((hx_i16v)sum >> 15) & modulus)) & mask));
  }
}

/* Sends up to GROUP points through the network once, in place. */
static void permute(uint32_t *points, size_t count, network *net) {
  const shape domain = net->domain;
  for (size_t i = 0; i < count; i++) {
    net->halves[0][i] = (uint16_t)(points[i] & (domain.a - 1));
    net->halves[1][i] = (uint16_t)(points[i] >> domain.low_bits);
  }
  for (size_t i = 0; i < ROUNDS; i++) run_round(net, net->inverse ? ROUNDS - 1 - i : i, count);
  for (size_t i = 0; i < count; i++) points[i] = (uint32_t)net->halves[1][i] << domain.low_bits | net->halves[0][i];
}

/* Maps points below n in place, sending each through the network until it is below n again. */
static int walk(uint32_t *points, size_t count, const uint32_t *tables, size_t words, size_t n, int inverse) {
  if (words != (size_t)hx_feistel_words(n) || !hx_all_below(points, count, n)) return HX_INVALID;
  network net = {.tables = (const uint16_t *)tables, .domain = shape_of(n), .inverse = inverse};
  int status = HX_OK;
  for (size_t start = 0; start < count && status == HX_OK; start += GROUP) {
    const size_t size = hx_min(GROUP, count - start);
    permute(points + start, size, &net);
    if (hx_all_below(points + start, size, n)) continue;
    for (size_t i = start; i < start + size && status == HX_OK; i++) {
      for (int steps = 1; points[i] >= n && steps < MAX_WALK; steps++) permute(points + i, 1, &net);
      if (points[i] >= n) status = HX_INVALID;
    }
  }
  hx_wipe(&net, sizeof net);
  return status;
}

int hx_feistel_order(uint32_t *indices, size_t count, uint32_t first, const uint32_t *tables, size_t words, size_t n) {
  for (size_t i = 0; i < count; i++) indices[i] = first + (uint32_t)i;
  return walk(indices, count, tables, words, n, 0);
}

int hx_feistel_positions(uint32_t *positions, const uint32_t *indices, size_t count, const uint32_t *tables,
                         size_t words, size_t n) {
  if (count > 0) memcpy(positions, indices, count * sizeof *indices);
  return walk(positions, count, tables, words, n, 1);
}
