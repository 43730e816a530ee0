/* Ends abruptly: by _exit, a crash or SIGKILL. */
#include "hazard.h"

int main(int argc, char **argv)
{
	make_rounds(400);
	if (argument(argc, argv, 1, 0))
		raise((int)argument(argc, argv, 1, 0));
	_exit(42);
}
