/* Makes the words of a message agree with a count. */
#ifndef AE_BASE_PLURAL_H
#define AE_BASE_PLURAL_H

/* The two arguments of "%zu row%s" or "%.0f row%s". The count is evaluated twice. */
#define AE_COUNTED(count) (count), (count) == 1 ? "" : "s"

#endif
