/* One process admits requests and another replies, to each tenth only after the next 200.
 * Arguments: how many, and N if each Nth is to get no reply. */
#include "target.h"

#include <coz.h>
#include <sys/wait.h>

enum { HELD = 20 };

struct request {
	int kind;
	long id;
};

static volatile long passed;

NOINLINE void admit(const struct request *request)
{
#ifdef WITH_MACROS
	COZ_BEGIN_KEYED("request", request->id);
#endif
	passed = request->id;
}

NOINLINE void reply(long id)
{
#ifdef WITH_MACROS
	COZ_END_KEYED("request", id);
#endif
	passed = id;
}

static void serve(int input, int output, long dropped)
{
	long held[HELD] = { 0 };

	for (long id; read(input, &id, sizeof id) > 0; MUST(write(output, "", 1) == 1)) {
		long *slot = &held[id / 10 % HELD];
		const long due = id % 10 ? id : *slot;

		WORK(100); /* serve */
		*slot = id % 10 ? *slot : id;
		if (due && !(dropped && due % dropped == 0))
			reply(due);
	}
}

int main(int argc, char **argv)
{
	struct request *request = calloc(1, sizeof *request);
	int forth[2], back[2];

	MUST(pipe(forth) == 0 && pipe(back) == 0);
	if (fork() == 0) {
		close(forth[1]);
		serve(forth[0], back[1], argument(argc, argv, 2, 0));
		_exit(0);
	}
	while (request->id++ < argument(argc, argv, 1, 1000)) {
		admit(request);
		MUST(write(forth[1], &request->id, sizeof request->id) > 0);
		MUST(read(back[0], &(char){ 0 }, 1) == 1);
	}
	close(forth[1]);
	wait(NULL);
	free(request);
	return 0;
}
