/* Reading a subcommand's options. */
#include "cli/commands.h"

#include "lib/base/memory.h"
#include "lib/base/suggest.h"
#include "lib/base/text.h"

struct error *usage_error(const char *command, struct error *error)
{
	if (error && !error->remedy)
		error_advise(error, "See `coz %s --help`.", command);
	return error_with_status(error, STATUS_USAGE);
}

static struct error *unknown_option(const char *word, const struct option *table)
{
	AUTO_FREE char *name = must_exist(strndup(word + 2, strcspn(word + 2, "=")));
	struct suggestions suggestions = { .wanted = name };

	for (; table->name; table++) {
		if (strcmp(table->name, name) == 0)
			return error_new("--%s takes no value", name);
		suggestions_offer(&suggestions, table->name);
	}

	struct error *error = error_new("there is no option --%s", name);

	return suggestions.names[0] ?
		       error_advise(error, "Did you mean --%s?", suggestions.names[0]) :
		       error;
}

/* These came after 0.1.0, and must not spoil an abbreviation that worked there. */
static bool is_newcomer(const char *name)
{
	static const char *const names[] = { "assume",	 "exclude", "format",  "join",
					     "metric",	 "on",	    "service", "thread",
					     "together", "under",   NULL };

	return names[find_word(names, name)];
}

/* A newcomer is hidden from a word that abbreviates an older option. */
static bool gives_way(const struct option *option, const char *word, const struct option *table)
{
	const size_t size = starts_with(word, "--") ? strcspn(word + 2, "=") : 0;

	if (!size || !is_newcomer(option->name))
		return false;
	for (; table->name; table++)
		if (!is_newcomer(table->name) && strncmp(table->name, word + 2, size) == 0)
			return true;
	return false;
}

/* The caller frees it. */
static struct option *options_for(char **words, const struct option *table)
{
	VECTOR(struct option) options = { 0 };

	/* getopt skips the operands. */
	while (*words && (**words != '-' || !(*words)[1]))
		words++;
	for (const struct option *option = table; option->name; option++)
		if (!*words || !gives_way(option, *words, table))
			PUSH(&options, *option);
	PUSH(&options, (struct option){ 0 });
	return options.items;
}

/* getopt takes the first of several that it cannot tell apart by their values. */
static struct error *check_abbreviation(const char *word, const struct option *table)
{
	const size_t size = strcspn(word + 2, "=");
	const char *first = NULL, *second = NULL;

	for (; table->name; table++) {
		if (strncmp(table->name, word + 2, size) != 0)
			continue;
		if (!table->name[size])
			return NULL;
		second = second ?: first ? table->name : NULL;
		first = first ?: table->name;
	}
	return second ? error_new("--%.*s could be --%s or --%s", (int)size, word + 2, first,
				  second) :
			NULL;
}

struct error *next_option(int argc, char **argv, const char *letters, const struct option *all,
			  const char **name)
{
	AUTO_FREE struct option *options = options_for(argv + (optind ?: 1), all);
	const struct option *table = options;
	const int in_order = letters[0] == '+';
	AUTO_FREE char *quiet = text_format("%.*s:h%s", in_order, letters, letters + in_order);
	int index = -1;
	const int letter = getopt_long(argc, argv, quiet, table, &index);
	const char *word = argv[optind - 1];

	*name = index >= 0 ? table[index].name : NULL;
	if (letter == ':')
		return usage_error(argv[0], error_new("%s needs a value", word));
	if (letter == '?')
		return usage_error(argv[0],
				   starts_with(word, "--") && (!optopt || strchr(letters, optopt) ||
							       optopt == 'h') ?
					   unknown_option(word, table) :
					   error_new("there is no option -%c", optopt));
	if (index >= 0)
		TRY(usage_error(argv[0], check_abbreviation(
						 optarg == word ? argv[optind - 2] : word, table)));
	for (; letter > 0 && !*name && table->name; table++)
		if (table->val == letter)
			*name = table->name;
	return NULL;
}

int finish_output(void)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		return 0;
	return error_exit_status(error_from_errno("cannot write the output"));
}
