/* libFuzzer's way in. The first byte chooses the parser. */
#include "tests/fuzz/parsers.h"

#include "lib/base/table.h"
#include "lib/base/text.h"

#include <stdlib.h>

int LLVMFuzzerInitialize(const int *argc, char **const *argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static size_t parser_count;

/* Leaves the samples in the corpus, which is the last argument. */
int LLVMFuzzerInitialize(const int *argc, char **const *argv)
{
	for (; parsers[parser_count].name; parser_count++) {
		char *path = text_format("%s/%s", (*argv)[*argc - 1], parsers[parser_count].name);
		FILE *out = fopen(path, "w");

		if (out) {
			fprintf(out, "%c%s", (int)parser_count, parsers[parser_count].sample);
			fclose(out);
		}
		free(path);
	}
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	if (size > 1 && parser_count)
		parsers[bytes[0] % parser_count].feed(bytes + 1, size - 1);
	names_clear();
	return 0;
}
