/* Tells the command's descendants from our other children: our own helpers, and those that a shell
 * left us, as for `2> >(tee log)`. */
#ifndef COZ_FAMILY_H
#define COZ_FAMILY_H

#include "lib/linux/proc.h"

/* Call it before the command starts. Its orphans then become our children. */
void family_begin(void);
void family_disown(pid_t helper);
void family_note_exit(pid_t child);

/* Where the shell's children may have left orphans too, the command's are those with `mark` in
 * their environment. The caller frees the list. */
pid_list family_children(const char *mark);

#endif
