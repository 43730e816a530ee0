/* `coz annotate LOCATION`: has GDB find the lines, as it would for `list`. */
#include "gdbext/commands.h"

#include "gdbext/script.h"

#include <string.h>
#include <sys/stat.h>

/* As words_split() reads it back. */
static const char *quoted(const char *word)
{
	const char *text = "";

	for (size_t size; word[size = strcspn(word, "'")]; word += size + 1)
		text = scratch_format("%s'%.*s'\"'\"", text, (int)size, word);
	return scratch_format("%s'%s'", text, word);
}

static bool takes_value(const char *option)
{
	static const char *const options[] = { "-n",	  "--top",	  "--at",
					       "--point", "--source-dir", "--since" };

	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (same(option, options[i]))
			return true;
	return false;
}

/* A bare name is a function, even if a program is called so too. */
static bool is_file(const char *word)
{
	struct stat status;

	return strpbrk(word, "./") && stat(word, &status) == 0;
}

/* Whether a word such as main.c names a whole source file, which GDB has no location for. */
static bool is_source_file(const char *word)
{
	static const char *const endings[] = { "c", "h", "cc", "hh", "cpp", "hpp", "cxx", "rs" };

	for (size_t i = 0; strrchr(word, '.') && i < COUNT_OF(endings); i++)
		if (same(strrchr(word, '.') + 1, endings[i]))
			return true;
	return false;
}

static void show_view(const char *arguments)
{
	struct words input = { 0 };

	words_add(&input, "annotate");
	words_add(&input, arguments);
	if (input.count == 2)
		start_view(&input);
}

void start_annotate(const struct words *input)
{
	const struct words typed = words_split(word_at(input, 1));
	const char *others = "", *location = "";

	for (size_t i = 0; i < typed.count; i++) {
		const char *word = typed.items[i];

		if (word[0] == '-' || (i && takes_value(typed.items[i - 1])) ||
		    (is_file(word) && !is_source_file(word)))
			others = scratch_format("%s %s", others, quoted(word));
		else if (is_source_file(word))
			others = scratch_format("%s --at %s", others, quoted(word));
		else
			location = scratch_format(strchr(word, ' ') ? "%s '%s'" : "%s %s", location,
						  word);
	}
	if (!*location) {
		show_view(others);
		return;
	}

	const char *comma = strrchr(location, ',');
	const char *last = comma ? comma + 1 + strspn(comma + 1, " ") : "";
	const bool is_range = *last && !last[strspn(last, "0123456789")];

	continue_with("annotate-located");
	pass_on(others);
	pass_on(is_range ? scratch_format(",%s", last) : "");
	capture("info line%.*s", (int)(is_range ? (size_t)(comma - location) : strlen(location)),
		location);
}

void step_annotate_located(const struct words *input)
{
	enum { OTHERS = 1, RANGE, ANSWER };
	const struct words lines = lines_of(word_at(input, ANSWER));
	const char *places = "";

	/* Line 29 of "demo.c" starts at ... */
	for (size_t i = 0; i < lines.count; i++) {
		const char *number = after(lines.items[i], "Line ");
		const size_t digits = number ? strspn(number, "0123456789") : 0;
		const char *file = digits ? after(number + digits, " of \"") : NULL;

		if (file && strrchr(file, '"'))
			places = scratch_format(
				"%s --at %s", places,
				quoted(scratch_format("%.*s:%.*s%s",
						      (int)(strrchr(file, '"') - file), file,
						      (int)digits, number, word_at(input, RANGE))));
	}
	if (*places)
		show_view(scratch_format("%s%s", word_at(input, OTHERS), places));
	else
		fail("coz: that location has no source line\n  %s\n  For a function without debug info: coz annotate --asm --at NAME\n",
		     word_at(&lines, 0));
}
