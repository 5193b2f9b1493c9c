/* The server's preprocessing for one-server retrieval, a block of columns at a time. Nothing here is secret.
 * docs/spec/one-server.md gives the steps and their notation. */
#ifndef HX_LATTICE_PREPARE_H
#define HX_LATTICE_PREPARE_H
#include "lattice/params.h"
#include "replica/shape.h"

/* A block's rows are given this far apart. At a power of two, a column's bytes would compete for a few places in a
 * cache. */
#define HX_LATTICE_ROW_STRIDE 2112

/* A prepared block is `last` in words of 32 bits, the packed mask, and then the panels of P that its width reaches. */
#define HX_LATTICE_MASK_AT 0x2000
#define HX_LATTICE_PANELS_AT 0x3100
#define HX_LATTICE_BLOCK_LEN(width) (HX_LATTICE_PANELS_AT + (((width) + 63) >> 6) * HX_LATTICE_PANEL_LEN)

/* P is kept in the order that packing reads it: by panels of this many columns, and then by pairs of rows. An entry is
 * two signed limbs of 16 bits. A pair of rows has a word of low limbs for each column, and then a word of high ones. */
#define HX_LATTICE_PANEL_COLUMNS 64
#define HX_LATTICE_PANEL_LEN 0x80000

#define HX_LATTICE_SCRATCH_LEN 0x2500000

/* Writes the paths of a half's rows, one after another. In `tree` the root is node 1, and node i has the children 2i
 * and 2i + 1. It stops at the level of the rows, `depth` below the root. Returns HX_INVALID unless rows <= 2^depth. */
HX_KERNEL int hx_lattice_paths(HX_OUT(rows *depth *HX_NODE_LEN) paths, HX_IN((size_t)2 * HX_NODE_LEN << depth) tree,
                               HX_RANGE(1, HX_LATTICE_MAX_ROWS) rows, HX_RANGE(0, HX_MAX_TREE_DEPTH) depth);

/* Prepares the block that has the first `width` of these columns, and then zeros. What is left in `scratch` depends on
 * the back end. Returns HX_INVALID unless `width` is a multiple of HX_NODE_LEN. */
HX_KERNEL int hx_lattice_prepare(HX_OUT(HX_LATTICE_BLOCK_LEN(width)) block, HX_OUT(HX_LATTICE_SCRATCH_LEN) scratch,
                                 HX_IN(rows *HX_LATTICE_ROW_STRIDE) columns, HX_RANGE(1, HX_LATTICE_MAX_ROWS) rows,
                                 HX_RANGE(HX_NODE_LEN, HX_LATTICE_DEGREE) width, HX_RANGE(0, 1) half);

#endif
