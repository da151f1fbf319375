/* Writes and reads metrics.csv, which has a row for each epoch. */
#ifndef AE_REPORT_METRICS_H
#define AE_REPORT_METRICS_H

#include <stdio.h>

#include "spec/history.h"

/* An ae_writer for an ae_history. */
bool ae_metrics_write(FILE *stream, const void *history, ae_error *error);

/* Reads what ae_metrics_write wrote. The caller clears `history`, also on failure. */
bool ae_metrics_read(const char *path, ae_history *history, ae_error *error);

#endif
