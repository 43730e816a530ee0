#include "lib/control/adoption.h"

struct adoption adoption_begin(struct recorder *recorder)
{
	recorder_flush(recorder);
	return (struct adoption){ recorder, .interpreter.profile = &recorder->profile };
}

void record_set(struct record *record, const char *key, const char *value)
{
	size_t kept = 0;

	for (size_t i = 0; i < record->count && kept < MOST_FIELDS - 1; i++)
		if (strcmp(record->fields[i].key, key) != 0)
			record->fields[kept++] = record->fields[i];
	record->fields[kept] = (struct field){ key, value };
	record->count = kept + 1;
}

static bool is_plain_field(const struct field *field)
{
	return *field->key && strlen(field->value) <= LONGEST_VALUE &&
	       !field->key[strspn(field->key, "abcdefghijklmnopqrstuvwxyz0123456789-")];
}

/* NULL if the reader would see something else in it. The caller frees it. */
static char *spell(const struct record *record)
{
	struct text text = { 0 };
	bool is_plain = true;

	fputs(record->type, text_stream(&text));
	for (size_t i = 0; i < record->count; i++) {
		is_plain &= is_plain_field(&record->fields[i]);
		put_text(text_stream(&text), record->fields[i].key, record->fields[i].value);
	}

	AUTO_FREE char *line = text_finish(&text);

	return is_plain && *line && strlen(line) < LONGEST_PROFILE_LINE &&
			       !strstr(line + 1, START_OF_RUN) ?
		       TAKE(line) :
		       NULL;
}

struct error *adoption_add(struct adoption *adoption, struct record *record)
{
	record_set(record, "run", adoption->recorder->run);

	AUTO_FREE char *line = spell(record);

	if (record->error || !line)
		return record->error ?: error_new("a record that no coz writes");
	TRY(interpret(&adoption->interpreter, record));
	fprintf(text_stream(&adoption->text), "%s\n", line);
	return NULL;
}

void adoption_end(struct adoption *adoption)
{
	AUTO_FREE char *text = text_finish(&adoption->text);

	if (*text)
		recorder_store(adoption->recorder, text);
}
