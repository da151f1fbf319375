/* Tells of what makes a file's rows a poor series. Without a window, all of this does nothing. */
#ifndef AE_RUN_SERIES_NOTES_H
#define AE_RUN_SERIES_NOTES_H

#include "data/view.h"

/* Tells of times that go back, and of empty lines between the rows. */
bool ae_series_announce(const ae_view *view, const ae_listener *listener, ae_error *error);

/* Tells of the longest gap, if that is longer than the window. */
bool ae_long_gap_announce(const ae_view *view, const ae_listener *listener, ae_error *error);

#endif
