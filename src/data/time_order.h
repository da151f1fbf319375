/* Finds where a column of times goes back. */
#ifndef AE_DATA_TIME_ORDER_H
#define AE_DATA_TIME_ORDER_H

#include "data/view.h"

typedef struct {
    size_t count, first_row; /* of the rows whose time is before the last one that is known */
} ae_time_reversals;

/* `column` is the data's. It reads numbers, and dates in digits with or without a time of day, and passes
 * over any other cell. Of the orders of year, month and day that fit all dates, the kindest counts. */
ae_time_reversals ae_find_time_reversals(const ae_view *view, size_t column);

#endif
