/* Reads an expression from left to right, and emits its operations as it goes. */
#include "lib/expression/operators.h"

#include "lib/arch/registers.h"
#include "lib/base/text.h"

#include <ctype.h>
#include <errno.h>

/* The runtime's stack holds no more. */
enum { DEEPEST = 24, LONGEST = 1000 };

struct parser {
	struct compiler compiler;
	const char *at;
	int depth;
};

static void skip_spaces(struct parser *parser)
{
	parser->at += strspn(parser->at, " \t");
}

static bool take(struct parser *parser, const char *text)
{
	skip_spaces(parser);
	if (!starts_with(parser->at, text))
		return false;
	parser->at += strlen(text);
	return true;
}

static struct error *unexpected(const struct parser *parser)
{
	return error_advise(
		*parser->at ? error_new("\"%s\" is not understood", parser->at) :
			      error_new("it ends too soon"),
		"Use variables, members, numbers and C's operators, with no call, cast or string.");
}

/* NULL if none comes next. */
static const char *take_name(struct parser *parser)
{
	skip_spaces(parser);

	const char *start = parser->at;

	while (isalnum((unsigned char)*parser->at) || *parser->at == '_' ||
	       starts_with(parser->at, "::"))
		parser->at += *parser->at == ':' ? 2 : 1;
	return parser->at > start ? name_of_part(start, parser->at - start) : NULL;
}

static struct error *read_number(struct parser *parser, struct value *value)
{
	char *end;

	errno = 0;

	const uint64_t number = strtoull(parser->at, &end, 0);
	const size_t suffix = strspn(end, "uUlL");
	const bool is_marked_unsigned = strcspn(end, "uU") < suffix;
	const bool may_be_unsigned = is_marked_unsigned || *parser->at == '0';
	const bool is_long =
		strcspn(end, "lL") < suffix || number > (may_be_unsigned ? UINT32_MAX : INT32_MAX);

	if (errno || isalnum((unsigned char)end[suffix]) || end[suffix] == '.')
		return unexpected(parser);
	parser->at = end + suffix;
	emit(&parser->compiler, COZ_OP_CONST, number);
	*value = value_of_integer(!is_long,
				  is_marked_unsigned || number > (is_long ? INT64_MAX : INT32_MAX));
	return NULL;
}

static struct error *read_character(struct parser *parser, struct value *value)
{
	static const char letters[] = "nrt0\\'", meanings[] = "\n\r\t\0\\'";
	const char *at = parser->at + 1;
	const char *escape = *at == '\\' && at[1] ? strchr(letters, *++at) : NULL;

	if (!*at || at[1] != '\'' || (!escape && at > parser->at + 1))
		return unexpected(parser);
	parser->at = at + 2;
	emit(&parser->compiler, COZ_OP_CONST, escape ? meanings[escape - letters] : *at);
	*value = value_of_integer(true, false);
	return NULL;
}

static struct error *read_register(struct parser *parser, struct value *value)
{
	const char *name = take_name(parser) ?: "";
	bool is_short;
	const int number = register_named(name, &is_short);

	if (number < 0)
		return error_advise(error_new("there is no register $%s", name),
				    "Name a general one, such as $%s or $%s.",
				    register_of_argument(false), register_of_argument(true));
	emit(&parser->compiler, COZ_OP_REG, number);
	*value = value_of_integer(is_short, false);
	return NULL;
}

/* Only a local hides a member of `this`. */
static bool find_in_this(const struct compiler *compiler, const char *name, struct value *value)
{
	if (!find_name(compiler, "this", true, value))
		return false;

	struct value object = { VALUE_IN_MEMORY, .type = type_target(value->type) };

	return value_take_member(&object, name);
}

static struct error *read_name(struct parser *parser, struct value *value)
{
	static const char *const constants[] = { "true", "false", "NULL", "nullptr", NULL };
	const struct compiler *compiler = &parser->compiler;
	const char *name = take_name(parser);

	if (!name)
		return unexpected(parser);
	if (take(parser, "("))
		return error_advise(error_new("%s cannot be called there", name),
				    "Use the variables and members that it would read.");
	if (find_name(compiler, name, true, value))
		return NULL;
	if (find_in_this(compiler, name, value))
		return value_member(compiler, value, name);
	if (!constants[find_word(constants, name)])
		return find_name(compiler, name, false, value) ? NULL :
								 explain_no_name(compiler, name);
	emit(compiler, COZ_OP_CONST, find_word(constants, name) == 0);
	*value = value_of_integer(true, false);
	return NULL;
}

static struct error *read_binary(struct parser *parser, int least_precedence, struct value *value);

static struct error *read_up_to(struct parser *parser, const char *closing, struct value *value)
{
	TRY(read_binary(parser, 0, value));
	return take(parser, closing) ? NULL : unexpected(parser);
}

static struct error *read_primary(struct parser *parser, struct value *value)
{
	if (take(parser, "("))
		return read_up_to(parser, ")", value);
	if (take(parser, "$"))
		return read_register(parser, value);
	if (*parser->at == '\'')
		return read_character(parser, value);
	return isdigit((unsigned char)*parser->at) ? read_number(parser, value) :
						     read_name(parser, value);
}

static struct error *read_index(struct parser *parser, struct value *value)
{
	const struct compiler *compiler = &parser->compiler;
	struct value index;

	TRY(value_load(compiler, value));
	if (!type_is_pointer(value->type))
		return error_advise(error_new("%s is no array or pointer", value->name),
				    "Leave the index out.");
	TRY(read_up_to(parser, "]", &index) ?: value_load(compiler, &index));
	value_binary(compiler, value, &index, binary_at("+"));
	return value_follow(compiler, value);
}

static struct error *read_member(struct parser *parser, struct value *value)
{
	const char *name = take_name(parser);

	if (!name)
		return unexpected(parser);

	/* Rust's tuples number their members. */
	AUTO_FREE char *member =
		text_format("%s%s", isdigit((unsigned char)*name) ? "__" : "", name);

	return value_member(&parser->compiler, value, name_of(member));
}

static struct error *read_postfix(struct parser *parser, struct value *value)
{
	TRY(read_primary(parser, value));
	for (;;) {
		if (take(parser, "["))
			TRY(read_index(parser, value));
		else if (take(parser, "->") || take(parser, "."))
			TRY(read_member(parser, value));
		else
			return NULL;
	}
}

static struct error *read_unary(struct parser *parser, struct value *value)
{
	skip_spaces(parser);

	const char sign = *parser->at;

	if (!sign || !strchr("!~-+*&", sign))
		return read_postfix(parser, value);
	parser->at++;
	return read_unary(parser, value) ?: value_unary(&parser->compiler, value, sign);
}

static void emit_truth(const struct compiler *compiler)
{
	emit(compiler, COZ_OP_LOG_NOT, 0);
	emit(compiler, COZ_OP_LOG_NOT, 0);
}

/* The right side of && or ||, which the left one may skip. */
static struct error *read_logical(struct parser *parser, const struct binary *binary,
				  struct value *value)
{
	const struct compiler *compiler = &parser->compiler;

	emit_truth(compiler);
	emit(compiler, COZ_OP_DUP, 0);
	if (*binary->text == '&')
		emit(compiler, COZ_OP_LOG_NOT, 0);

	const size_t jump = compiler->operations->count;

	emit(compiler, COZ_OP_IF_GOTO, 0);
	emit(compiler, COZ_OP_POP, 0);
	TRY(read_binary(parser, binary->precedence + 1, value) ?: value_load(compiler, value));
	emit_truth(compiler);
	compiler->operations->items[jump].operand = compiler->operations->count;
	*value = value_of_integer(true, false);
	return NULL;
}

static struct error *read_binary(struct parser *parser, int least_precedence, struct value *value)
{
	const struct compiler *compiler = &parser->compiler;

	if (++parser->depth > DEEPEST)
		return error_advise(error_new("it is nested too deeply"), "Simplify it.");
	TRY(read_unary(parser, value));
	for (const struct binary *binary;
	     (binary = binary_at(parser->at)) && binary->precedence >= least_precedence;) {
		struct value right;

		parser->at += strlen(binary->text);
		TRY(value_load(compiler, value));
		if (binary->if_signed == COZ_OP_END) {
			TRY(read_logical(parser, binary, value));
			continue;
		}
		TRY(read_binary(parser, binary->precedence + 1, &right) ?:
			    value_load(compiler, &right));
		value_binary(compiler, value, &right, binary);
	}
	parser->depth--;
	return NULL;
}

static int choose_scope(struct unit *unit, struct viewpoint viewpoint)
{
	const int innermost = unit_scope_at(unit, viewpoint.address);

	for (int scope = innermost; scope != NO_SCOPE; scope = unit->scopes.items[scope].parent)
		if (!viewpoint.function || function_around(unit, scope) == viewpoint.function)
			return scope;
	/* An inlined call may begin at an address that its own code does not cover. */
	EACH (scope, &unit->scopes)
		if (scope->entry == viewpoint.address &&
		    function_around(unit, (int)(scope - unit->scopes.items)) == viewpoint.function)
			return (int)(scope - unit->scopes.items);
	return innermost;
}

struct error *expression_compile(const char *text, struct viewpoint viewpoint,
				 operation_list *operations)
{
	struct unit *unit = module_unit_at(viewpoint.module, viewpoint.address);
	struct parser parser = { { viewpoint, unit, unit ? choose_scope(unit, viewpoint) : NO_SCOPE,
				   operations },
				 .at = text };
	struct value value;

	if (strlen(text) > LONGEST)
		return error_advise(error_new("it has over %d characters", LONGEST),
				    "Simplify it.");
	TRY(read_up_to(&parser, "", &value));
	if (*parser.at)
		return unexpected(&parser);
	TRY(value_load(&parser.compiler, &value));
	emit(&parser.compiler, COZ_OP_END, 0);
	return NULL;
}
