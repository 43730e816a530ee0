#include "lib/base/suggest.h"

#include "lib/base/memory.h"

#include <ctype.h>
#include <sys/param.h>

enum { LONGEST = 128 };

/* The edit distance, with case ignored. Both are shorter than LONGEST. */
static size_t distance(const char *a, const char *b)
{
	const size_t size = strlen(b);
	size_t row[LONGEST];

	for (size_t j = 0; j <= size; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= size; j++) {
			const size_t replaced = diagonal + (tolower((unsigned char)*a) !=
							    tolower((unsigned char)b[j - 1]));

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[size];
}

void suggestions_offer(struct suggestions *suggestions, const char *name)
{
	const size_t size = strlen(suggestions->wanted), allowed = MAX(2, size / 3);

	if (size >= LONGEST || strlen(name) >= LONGEST)
		return;

	size_t score = distance(suggestions->wanted, name);

	if (score > allowed && (size < 4 || !strcasestr(name, suggestions->wanted)))
		return;
	for (size_t i = 0; i < COUNT_OF(suggestions->names); i++)
		if (suggestions->names[i] && strcmp(suggestions->names[i], name) == 0)
			return;
	for (size_t i = 0; name && i < COUNT_OF(suggestions->names); i++) {
		const char *displaced = suggestions->names[i];
		const size_t displaced_score = suggestions->distances[i];

		if (displaced && displaced_score <= score)
			continue;
		suggestions->names[i] = name;
		suggestions->distances[i] = score;
		name = displaced;
		score = displaced_score;
	}
}

struct error *suggestions_advise(const struct suggestions *suggestions, struct error *error)
{
	const char *const *names = suggestions->names;

	if (names[2])
		return error_advise(error, "Did you mean %s, %s or %s?", names[0], names[1],
				    names[2]);
	if (names[1])
		return error_advise(error, "Did you mean %s or %s?", names[0], names[1]);
	return names[0] ? error_advise(error, "Did you mean %s?", names[0]) : error;
}
