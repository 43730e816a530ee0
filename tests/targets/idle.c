/* A server that nobody calls. */
#include "target.h"

#include <poll.h>

static NOINLINE void handle_request(void)
{
	puts("request");
}

int main(void)
{
	int ends[2];

	MUST(pipe(ends) == 0);
	for (;;)
		if (poll(&(struct pollfd){ ends[0], POLLIN, 0 }, 1, -1) > 0)
			handle_request();
}
