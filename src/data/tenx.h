/* 10x Genomics' layout: matrix.mtx has a row for each gene and a column for each cell. features.tsv, or the
 * older genes.tsv, and barcodes.tsv lie beside it, and name those. All three may share a prefix. */
#ifndef AE_DATA_TENX_H
#define AE_DATA_TENX_H

#include <jansson.h>

#include "base/file.h"
#include "data/row_tags.h"

typedef struct {
    ae_path path;
    size_t lines, longest; /* the most bytes in a line's first cell */
} ae_tenx_list;

/* The lists have no lines unless both were found. */
typedef struct {
    ae_tenx_list genes, cells;
} ae_tenx;

/* Looks for the lists beside a matrix, and counts their lines. */
bool ae_tenx_find(ae_tenx *lists, const char *matrix_path, ae_error *error);

static inline bool ae_tenx_fits(const ae_tenx *lists, size_t cells, size_t genes) {
    return lists->cells.lines && lists->cells.lines == cells && lists->genes.lines == genes;
}

/* The caller releases each result, even if this fails. A gene's name is its symbol, or its identifier if
 * another gene has that symbol too, so that no name depends on the genes' order. */
bool ae_tenx_read_genes(const ae_tenx *lists, json_t **names, ae_error *error);
bool ae_tenx_read_barcodes(const ae_tenx *lists, size_t budget, ae_row_tags *barcodes, ae_error *error);

/* If the folder has 10x's matrix, this replaces the error by one that says how to read that. It returns
 * false. */
bool ae_tenx_blame_folder(const char *folder, ae_error *error);

#endif
