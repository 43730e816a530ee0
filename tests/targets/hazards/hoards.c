/* Takes 200 MB of address space, and runs a command, for which libc blocks every signal. */
#include "hazard.h"

int main(void)
{
	static void *volatile hoard;

	hoard = malloc(200 << 20);
	MUST(hoard && system("true") == 0);
	make_rounds(400);
	return 0;
}
