/* What the bare runtime needs for a file: where its taps go, and how to unwind it. */
#ifndef COZ_TAPS_H
#define COZ_TAPS_H

#include "lib/control/patcher.h"

typedef VECTOR(struct spot) tap_list;

/* Returns false if a wait, or Go's scheduler, has no room for one. */
bool taps_find(const struct patcher *patcher, struct code_file *file, tap_list *taps);
/* Returns false if there is no room. */
bool guides_provide(const struct segment *segment, struct code_file *file);

#endif
