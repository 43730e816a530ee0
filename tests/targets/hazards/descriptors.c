/* Closes every descriptor, and writes over them, then opens files. */
#include "hazard.h"

#include <sys/stat.h>

int main(void)
{
	struct stat status;

	close_from(0);
	MUST(open("own-file", O_RDWR | O_CREAT | O_TRUNC, 0600) == 0);
	for (int file = 1; file < 1000; file++)
		MUST(dup2(0, file) == file);
	make_rounds(400);
	MUST(fstat(0, &status) == 0 && status.st_size == 0);
	return 0;
}
