/* A shared library that does its user's work. */
#include "target.h"

void library_work(void);

void library_work(void)
{
	WORK(1000); /* in library */
}
