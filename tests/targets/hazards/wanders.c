/* Changes folder and closes its output. */
#include "hazard.h"

int main(void)
{
	MUST(chdir("/") == 0 && fclose(stdout) == 0 && close(STDERR_FILENO) == 0);
	make_rounds(400);
	return 0;
}
