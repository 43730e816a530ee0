/* Within any user-defined command, GDB answers "no" to its own question about debuginfod. So we ask
 * it first. */
#ifndef COZ_DEBUGINFOD_H
#define COZ_DEBUGINFOD_H

void debuginfod_capture(void);
/* Takes what was captured. */
void debuginfod_ask(const char *enabled, const char *confirming);

#endif
