/* Spends its time in library.c. The argument is the number of rounds. */
#include "target.h"

void library_work(void);

int main(int argc, char **argv)
{
	for (long round = argument(argc, argv, 1, 1000); round > 0; round--)
		library_work(); /* calls library */
	return 0;
}
