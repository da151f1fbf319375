/* The part of a report that only a classifier has. */
#ifndef AE_REPORT_CLASSES_H
#define AE_REPORT_CLASSES_H

#include <stdio.h>

#include "report/contents.h"

void ae_write_classes(FILE *stream, const ae_page *page);

#endif
