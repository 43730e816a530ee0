/* Other ways to wait for a process or to wake one. */
#include "runtime/wrap/wrapper.h"

#include <stdlib.h>
#include <sys/file.h>
#include <sys/sem.h>
#include <sys/wait.h>

/* clang-format off */
WRAP_WAIT(pid_t, wait, (int *status), (status), 0, 0)
WRAP_WAIT(pid_t, waitpid, (pid_t pid, int *status, int flags), (pid, status, flags), 0, 0)
WRAP_WAIT(pid_t, wait3, (int *status, int flags, struct rusage *usage), (status, flags, usage), 0, 0)
WRAP_WAIT(pid_t, wait4, (pid_t pid, int *status, int flags, struct rusage *usage),
	  (pid, status, flags, usage), 0, 0)
WRAP_WAIT(int, waitid, (idtype_t type, id_t id, siginfo_t *info, int flags),
	  (type, id, info, flags), 0, 0)
WRAP_WAIT(int, system, (const char *command), (command), 0, 0)
WRAP_WAIT(int, flock, (int file, int operation), (file, operation), 0, 0)
WRAP_WAIT(int, semop, (int set, struct sembuf *operations, size_t count), (set, operations, count),
	  0, 0)

WRAP_WAKE(kill, (pid_t pid, int number), (pid, number), 0)
/* clang-format on */
