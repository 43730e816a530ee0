/* Loads each library that it is given, and calls it 200 times. */
#include "hazard.h"

#include <dlfcn.h>

int main(int argc, char **argv)
{
	void (*works[2])(void);

	MUST(argc == 3);
	for (int i = 0; i < 2; i++) {
		void *library = i && strcmp(argv[1], argv[2]) == 0 ?
					dlmopen(LM_ID_NEWLM, argv[1 + i], RTLD_NOW) :
					dlopen(argv[1 + i], RTLD_NOW);

		MUST(library && (works[i] = (void (*)(void))dlsym(library, "library_work")));
	}
	for (int round = 0; round < 400; round++) {
		works[round % 2]();
		make_rounds(1);
	}
	return 0;
}
