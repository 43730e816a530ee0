#include "lib/linux/job.h"

#include "lib/base/memory.h"

struct job job_of_launcher(void)
{
	/* Open MPI; MPICH and Intel MPI; MVAPICH; Slurm. */
	static const char *const variables[][2] = {
		{ "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE" },
		{ "PMI_RANK", "PMI_SIZE" },
		{ "MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE" },
		{ "SLURM_PROCID", "SLURM_STEP_NUM_TASKS" },
	};

	for (size_t i = 0; i < COUNT_OF(variables); i++) {
		const char *rank = getenv(variables[i][0]), *ranks = getenv(variables[i][1]);

		if (!rank || !ranks)
			continue;

		const struct job job = { strtoul(rank, NULL, 10), strtoul(ranks, NULL, 10) };

		return job.ranks > 1 && job.rank < job.ranks ? job : (struct job){ 0 };
	}
	return (struct job){ 0 };
}
