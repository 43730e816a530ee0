/* What a launcher such as mpirun or srun tells each process that it starts. */
#ifndef COZ_JOB_H
#define COZ_JOB_H

#include <stdint.h>

/* Both are 0 unless this process is one of several. */
struct job {
	uint32_t rank, ranks;
};

struct job job_of_launcher(void);

#endif
