/* `coz annotate LOCATION`: has GDB find the lines, as it would for `list`. */
#include "gdbext/commands/steps.h"

#include "gdbext/gdb/script.h"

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

/* Allows for clusters such as -An, and for abbreviations. */
static bool takes_value(const char *word)
{
	static const char *const options[] = { "--top", "--at", "--point", "--source-dir",
					       "--since" };

	for (size_t i = 0; i < COUNT_OF(options); i++)
		if (strlen(word) > strlen("--a") && after(options[i], word))
			return true;
	return word[0] == '-' && same(word + 1 + strspn(word + 1, "A"), "n");
}

static bool is_option(const char *word)
{
	static const char *const parts_of_a_location[] = { "-function", "-line", "-source",
							   "-label", "-qualified" };

	for (size_t i = 0; i < COUNT_OF(parts_of_a_location); i++)
		if (word[0] && word[1] && after(parts_of_a_location[i], word))
			return false;
	return word[0] == '-';
}

/* The comma of FIRST,LAST, and not one between parameters. */
static const char *find_comma(const char *location)
{
	for (int depth = 0; *location; location++) {
		depth += (*location == '(' || *location == '<') -
			 (*location == ')' || *location == '>');
		if (*location == ',' && depth <= 0)
			return location;
	}
	return NULL;
}

/* A bare name is a function, even if a program is called so too. */
static bool is_file(const char *word)
{
	struct stat status;

	return after(word, "~/") || (strpbrk(word, "./") && stat(word, &status) == 0);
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

		if (is_option(word) || (i && takes_value(typed.items[i - 1])) ||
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

	const char *comma = find_comma(location);
	const char *last = comma ? comma + 1 + strspn(comma + 1, " ") : "";
	const char *first =
		comma ? scratch_format("%.*s", (int)(comma - location), location) : location;

	if (!first[strspn(first, " ")]) {
		first = last;
		last = "";
	}
	continue_with("annotate-located");
	pass_on(others);
	capture("info line %s", first);
	/* A bare number is a line of the first one's file. */
	if (last[strspn(last, "0123456789")])
		capture("info line %s", last);
	else
		pass_on(scratch_format("Line %s", last));
}

/* Line 29 of "demo.c" starts at ... */
static const char *number_in(const char *answer)
{
	const char *number = after(answer, "Line ") ?: "";

	return scratch_format("%.*s", (int)strspn(number, "0123456789"), number);
}

void step_annotate_located(const struct words *input)
{
	enum { OTHERS = 1, FIRST, LAST };
	const struct words lines = lines_of(word_at(input, FIRST));
	const char *places = "", *last = number_in(word_at(input, LAST));

	for (size_t i = 0; i < lines.count; i++) {
		const char *number = number_in(lines.items[i]);
		const char *file = after(lines.items[i], scratch_format("Line %s of \"", number));

		if (file && strrchr(file, '"'))
			places = scratch_format(
				"%s --at %s", places,
				quoted(scratch_format("%.*s:%s%s%s",
						      (int)(strrchr(file, '"') - file), file,
						      number, *last ? "," : "", last)));
	}
	if (*places)
		show_view(scratch_format("%s%s", word_at(input, OTHERS), places));
	else
		fail("coz: that location has no source line\n  %s\n  For a function without debug info: coz annotate --asm --at NAME\n",
		     word_at(&lines, 0));
}
