#include "lib/control/clauses.h"

#include "lib/base/table.h"
#include "lib/base/text.h"
#include "lib/symbols/go.h"

#include <ctype.h>

/* The length of the word, if it is one that opens a clause. */
static size_t keyword_at(const char *text)
{
	const size_t length = starts_with(text, "if") ? 2 : starts_with(text, "key") ? 3 : 0;

	return length && strchr(" (", text[length]) ? length : 0;
}

/* Within an expression, `key` may be a variable. It is one unless it follows an operand. */
static const char *find_keyword(const char *text, bool is_in_expression)
{
	char last = 0;

	for (const char *at = text; *at; at++) {
		const bool follows_operand =
			isalnum((unsigned char)last) || (last && strchr("_)]'", last));

		if (at > text && at[-1] == ' ' && keyword_at(at) &&
		    (follows_operand || !is_in_expression))
			return at;
		last = *at == ' ' ? last : *at;
	}
	return strchr(text, '\0');
}

static const char *trimmed(const char *start, const char *end)
{
	start += strspn(start, " ");
	while (end > start && end[-1] == ' ')
		end--;
	return name_of_part(start, end > start ? end - start : 0);
}

struct error *clauses_split(const char *text, const char **rest, struct clauses *clauses)
{
	const char *at = find_keyword(text, false);

	*clauses = (struct clauses){ 0 };
	*rest = trimmed(text, at);
	while (*at) {
		const char *word = name_of_part(at, keyword_at(at)), *start = at + strlen(word);
		const char **clause = *at == 'k' ? &clauses->key : &clauses->condition;
		const bool is_repeated = *clause;

		at = find_keyword(start, true);
		*clause = trimmed(start, at);
		if (is_repeated || !**clause)
			return error_advise(
				error_new("\"%s\" has %s `%s`", text,
					  is_repeated ? "more than one" : "nothing after", word),
				"Write it as in: reply.c:88 if status == 200 key request->id");
	}
	return NULL;
}

/* A prologue may reuse the registers that hold the arguments. */
struct viewpoint clauses_viewpoint(const struct clauses *clauses, struct viewpoint found)
{
	const bool has_register =
		strchr(clauses->condition ?: "", '$') || strchr(clauses->key ?: "", '$');

	return has_clauses(clauses) && !has_register ? viewpoint_past_prologue(found) : found;
}

struct error *clause_compile(const char *word, const char *text, const char *place,
			     struct viewpoint viewpoint, operation_list *operations)
{
	const bool is_in_go = text && go_kind_at(viewpoint.module, viewpoint.address) != NOT_GO;
	struct error *inner = text ? expression_compile(text, viewpoint, operations) : NULL;
	struct error *error =
		inner ? error_advise(
				error_new("in `%s %s %.80s`, %s", place, word, text, inner->cause),
				"%s",
				is_in_go ?
					"coz reads no variable of Go's. Use a register, or a breakpoint's condition in GDB." :
					inner->remedy) :
			NULL;

	error_free(inner);
	return error;
}
