/* Two threads that work until the file "enough" appears, and then leave the file "done". */
#include "hazard.h"

static void *work(void *unused)
{
	while (access("enough", F_OK) != 0)
		make_rounds(1);
	return unused;
}

int main(void)
{
	const pthread_t other = spawn(work, NULL);
	FILE *out = fopen("pid", "w");

	fprintf(out, "%d\n", getpid());
	fclose(out);
	work(NULL);
	pthread_join(other, NULL);
	return creat("done", 0600) < 0;
}
