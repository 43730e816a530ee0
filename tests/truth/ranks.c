/* ranks SLOW FAST SECONDS
 *
 * An MPI job in lockstep. In each step rank 0 works for about FAST microseconds, and the others for
 * SLOW. It prints the time of a step.
 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { TURNS_IN_A_MICROSECOND = 750 };

#define SPEND(microseconds)                                                             \
	for (uint64_t i = 0, x = 1; i < (microseconds) * TURNS_IN_A_MICROSECOND; i++) { \
		x = x * x + i;                                                          \
		__asm__ volatile("" : "+r"(x));                                         \
	}

__attribute__((noipa)) static void step_done(void)
{
	__asm__ volatile("nop");
}

int main(int argc, char **argv)
{
	int rank, is_over = 0;
	double steps = 0;

	if (argc != 4)
		return 2;

	const uint64_t slow = strtoull(argv[1], NULL, 10), fast = strtoull(argv[2], NULL, 10);
	const double duration = strtod(argv[3], NULL);

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Barrier(MPI_COMM_WORLD);

	const double began = MPI_Wtime();

	for (; !is_over; steps++) {
		if (rank) {
			SPEND(slow) /* slow */
		} else {
			SPEND(fast) /* fast */
			is_over = MPI_Wtime() > began + duration;
		}
		MPI_Allreduce(MPI_IN_PLACE, &is_over, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD); /* waits */
		step_done();
	}
	if (rank == 0)
		printf("%.1f us\n", 1e6 * (MPI_Wtime() - began) / steps);
	MPI_Finalize();
	return 0;
}
