#include "lib/track/plan.h"

#include "lib/arch/native.h"
#include "lib/base/suggest.h"
#include "lib/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

enum { ALL_PICS = -1 };

/* WORD[N][=VALUE] */
struct token {
	const char *text, *word, *value;
	long pic;
};

typedef VECTOR(struct token) token_list;

static struct token read_token(const char *text)
{
	const size_t named = strcspn(text, "=");
	size_t size = named;

	while (size && isdigit((unsigned char)text[size - 1]))
		size--;
	return (struct token){ text, name_of_part(text, size),
			       text[named] ? text + named + 1 : NULL,
			       size < named ? strtol(text + size, NULL, 10) : ALL_PICS };
}

static const struct event_field *field_of(const struct token *token)
{
	for (size_t i = 0; native_event_fields[i].name; i++)
		if (strcmp(token->word, native_event_fields[i].name) == 0)
			return &native_event_fields[i];
	return NULL;
}

static bool is_mode(const struct token *token)
{
	return strcmp(token->word, "sys") == 0 || strcmp(token->word, "nouser") == 0;
}

static bool is_numbered_event(const struct token *token)
{
	return strcmp(token->word, "pic") == 0 && token->pic != ALL_PICS;
}

/* libpfm4's own modifiers, as in EVENT:c=2, are part of the name. */
static bool is_bare_event(const struct token *token)
{
	return !is_mode(token) && !field_of(token) && !is_numbered_event(token) &&
	       (!token->value || strchr(token->word, ':'));
}

static struct error *unknown_attribute(const struct token *token)
{
	struct suggestions suggestions = { .wanted = token->word };
	struct text text = { 0 };

	for (const struct event_field *field = native_event_fields; field->name; field++) {
		suggestions_offer(&suggestions, field->name);
		fprintf(text_stream(&text), "%s%s", field[1].name ? ", " : " and ", field->name);
	}

	AUTO_FREE char *names = text_finish(&text);

	return error_advise(
		suggestions_advise(&suggestions,
				   error_new("there is no attribute \"%s\"", token->word)),
		"There are sys, nouser%s.\n"
		"To choose an event's column, write picN=EVENT.",
		names);
}

static struct error *read_value(const struct token *token, unsigned width, uint64_t *value)
{
	const uint64_t largest = UINT64_MAX >> (64 - width);
	char *end = NULL;

	errno = 0;
	*value = token->value ? strtoull(token->value, &end, 0) : 1;
	if (!token->value ||
	    (isdigit((unsigned char)*token->value) && !*end && !errno && *value <= largest))
		return NULL;
	return error_advise(error_new("\"%s\" has a wrong value", token->text),
			    "%s takes a number from 0 to %#" PRIx64 ".", token->word, largest);
}

/* Numbered events come first, and the others take the columns that are left. */
static struct error *place_events(const token_list *tokens, struct event events[MOST_PICS])
{
	size_t column = 0;

	EACH (token, tokens) {
		if (!is_numbered_event(token))
			continue;
		if (token->pic >= MOST_PICS || !token->value || !*token->value)
			return error_advise(error_new("cannot use \"%s\"", token->text),
					    "Write picN=EVENT, with N from 0 to %d.",
					    MOST_PICS - 1);
		if (events[token->pic].name)
			return error_advise(error_new("pic%ld is given two events", token->pic),
					    "Give one another number, or a -c of its own.");
		events[token->pic] =
			(struct event){ .name = name_of(token->value), .in_user = true };
	}
	EACH (token, tokens) {
		if (!is_bare_event(token))
			continue;
		while (column < MOST_PICS && events[column].name)
			column++;
		if (column == MOST_PICS)
			return error_advise(error_new("a set holds at most %d events", MOST_PICS),
					    "Put the rest in another -c.");
		events[column] = (struct event){ .name = token->text, .in_user = true };
	}
	return NULL;
}

static bool apply(const struct token *token, uint64_t value, struct event *event)
{
	const struct event_field *field = field_of(token);

	if (strcmp(token->word, "sys") == 0) {
		event->in_kernel = value;
	} else if (!field) {
		event->in_user = !value;
	} else if (event->type == PERF_TYPE_RAW || event->type >= PERF_TYPE_MAX) {
		uint64_t *word = field->is_extra ? &event->config1 : &event->config;

		*word &= ~(UINT64_MAX >> (64 - field->width) << field->shift);
		*word |= value << field->shift;
	} else {
		return false;
	}
	return true;
}

static struct error *apply_to_all(const struct token *token, struct event events[MOST_PICS])
{
	uint64_t value;
	bool fits = false;

	if (token->pic != ALL_PICS && (token->pic >= MOST_PICS || !events[token->pic].name))
		return error_advise(error_new("\"%s\" is for pic%ld, which has no event",
					      token->text, token->pic),
				    "Counters are numbered from 0.");
	TRY(read_value(token, is_mode(token) ? 1 : field_of(token)->width, &value));
	for (long i = 0; i < MOST_PICS; i++)
		if (events[i].name && (token->pic == ALL_PICS || token->pic == i))
			fits |= apply(token, value, &events[i]);
	return fits ? NULL :
		      error_advise(error_new("\"%s\" has no event to apply to", token->text),
				   "It is for raw codes and the processor's own events.");
}

static struct error *encode(struct event *event)
{
	if (!event->in_user && !event->in_kernel)
		return error_advise(error_new("%s would be counted nowhere", event->name),
				    "Add sys to nouser, to count in the kernel alone.");
	TRY(event_encode(event));
	if (event_is_clock(event) && !event->in_user)
		return error_advise(error_new("%s cannot leave out user time", event->name),
				    "Limit nouser to the other counters, as in nouser1.");
	return NULL;
}

static struct error *read_events(const token_list *tokens, struct event events[MOST_PICS])
{
	bool has_event = false;

	EACH (token, tokens) {
		if (is_bare_event(token) || is_numbered_event(token))
			has_event = true;
		else if (!is_mode(token) && !field_of(token))
			return unknown_attribute(token);
	}
	if (!has_event)
		return error_advise(error_new("a set needs an event"),
				    "For example: -c task-clock,page-faults");
	TRY(place_events(tokens, events));
	EACH (token, tokens)
		if (is_mode(token))
			TRY(apply_to_all(token, events));
	for (size_t i = 0; i < MOST_PICS; i++)
		if (events[i].name)
			TRY(encode(&events[i]));
	EACH (token, tokens)
		if (field_of(token))
			TRY(apply_to_all(token, events));
	return NULL;
}

struct error *plan_add_set(struct plan *plan, const char *spec)
{
	AUTO_FREE token_list tokens = { 0 };
	struct event events[MOST_PICS] = { 0 };

	for (const char *at = spec; *(at += strspn(at, ", ")); at += strcspn(at, ", "))
		PUSH(&tokens, read_token(name_of_part(at, strcspn(at, ", "))));
	TRY(read_events(&tokens, events));
	for (unsigned i = 0; i < MOST_PICS; i++)
		if (events[i].name)
			PUSH(&plan->pics, { events[i], plan->sets.count, i });
	PUSH(&plan->sets, name_of(spec));
	return NULL;
}

void plan_add_cycles(struct plan *plan)
{
	const struct event clock = { .name = "task-clock",
				     .type = PERF_TYPE_SOFTWARE,
				     .config = PERF_COUNT_SW_TASK_CLOCK,
				     .in_user = true };

	PUSH(&plan->pics, { clock, EVERY_SET, CYCLES_COLUMN });
}

struct error *plan_check(const struct plan *plan)
{
	EACH (pic, &plan->pics)
		TRY(event_check(&pic->event));
	return NULL;
}

void plan_describe(const struct plan *plan, FILE *out)
{
	EACH (pic, &plan->pics)
		if (pic->set != EVERY_SET)
			fprintf(out,
				"coz: set %zu pic%u %s: type=%" PRIu32 " config=0x%" PRIx64
				" config1=0x%" PRIx64 " user=%d kernel=%d\n",
				pic->set, pic->column, pic->event.name, pic->event.type,
				pic->event.config, pic->event.config1, pic->event.in_user,
				pic->event.in_kernel);
}

void plan_clear(struct plan *plan)
{
	CLEAR(&plan->pics);
	CLEAR(&plan->sets);
}

struct perf_event_attr pic_attributes(const struct plan *plan, const struct pic *pic, size_t set)
{
	struct perf_event_attr attributes = event_attributes(&pic->event);

	attributes.disabled = !pic_is_in(pic, set);
	attributes.remove_on_exec = !plan->follows_exec;
	return attributes;
}
