/* mlockall(2) would fill in the whole segment, and charge it to the program's limit. */
#ifndef COZ_RUNTIME_MLOCK_H
#define COZ_RUNTIME_MLOCK_H

enum { LOCKING_NOT_TRIED = 1 };

/* Does its work. Returns 0, -errno, or that. */
long lock_all_but_ours(int flags);

#endif
