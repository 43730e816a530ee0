#include "runtime/jvm/methods.h"

#include "runtime/jvm/bytecode.h"
#include "runtime/jvm/cache.h"
#include "runtime/jvm/layout.h"
#include "runtime/signal/memory.h"

#include <string.h>

enum {
	KNOWN_WORDS = 4,
	CACHED_PLACES = 1 << 12,
	CACHED_METHODS = 1 << 12,
	MOST_PROBES = 256,
	HAS_LINES = 1
};

struct symbol {
	const char *text;
	uint16_t size;
};

/* All that it takes to find a place in a method. */
union known_method {
	struct {
		coz_place place;	  /* with no line */
		struct java_class *class; /* or NULL */
		uintptr_t code;
		uint32_t code_size, has_lines;
	};
	uint64_t words[KNOWN_WORDS];
};

struct method {
	struct symbol class, name, signature;
	union known_method known;
};

static _Atomic uint64_t places[CACHED_PLACES][2] COZ_OWN_LINE,
	known_methods[CACHED_METHODS][1 + KNOWN_WORDS] COZ_OWN_LINE;
static _Atomic uint64_t epoch;

void methods_forget(void)
{
	epoch++;
}

/* 0 if it cannot be read, and so is anything that is then read through it. */
static uint64_t read_number(struct memory_reader *memory, uintptr_t address, size_t size)
{
	uint64_t value = 0;

	if (memory_is_readable(memory, address, size))
		memcpy(&value, (const void *)address, size);
	return value;
}

static uintptr_t read_pointer(struct memory_reader *memory, uintptr_t address)
{
	return read_number(memory, address, sizeof(uintptr_t));
}

static bool read_symbol(struct memory_reader *memory, uintptr_t pointer, struct symbol *symbol)
{
	const uintptr_t address = read_pointer(memory, pointer);

	symbol->text = (const char *)(address + layout.symbol_body);
	symbol->size =
		smaller(read_number(memory, address + layout.symbol_length, 2), SMALLEST_PAGE);
	return symbol->size &&
	       memory_is_readable(memory, address + layout.symbol_body, symbol->size);
}

static bool read_method(struct memory_reader *memory, uintptr_t address, struct method *method)
{
	const uintptr_t constant = read_pointer(memory, address + layout.method_const);
	const uintptr_t pool = read_pointer(memory, constant + layout.const_pool);
	const uintptr_t entries = pool + layout.pool_size;
	const uint64_t name = read_number(memory, constant + layout.const_name, 2);
	const uint64_t signature = read_number(memory, constant + layout.const_signature, 2);

	method->known.code = constant + layout.const_size;
	method->known.code_size = read_number(memory, constant + layout.const_code_size, 2);
	method->known.has_lines = read_number(memory, constant + layout.const_flags, 1) & HAS_LINES;
	return pool &&
	       read_symbol(memory,
			   read_pointer(memory, pool + layout.pool_holder) + layout.class_name,
			   &method->class) &&
	       read_symbol(memory, entries + name * sizeof(uintptr_t), &method->name) &&
	       read_symbol(memory, entries + signature * sizeof(uintptr_t), &method->signature);
}

/* Six bits to a byte, with the sign last. Since JDK 20 no byte is 0. */
static int32_t read_difference(struct memory_reader *memory, uintptr_t *at)
{
	enum { MOST_BYTES = 5, FIRST_THAT_GOES_ON = 192 };
	uint32_t sum = 0, byte = FIRST_THAT_GOES_ON;

	for (int i = 0; i < MOST_BYTES && byte >= FIRST_THAT_GOES_ON; i++) {
		byte = read_number(memory, (*at)++, 1);
		sum += (byte - (layout.version >= 20)) << 6 * i;
	}
	return (int32_t)(sum >> 1 ^ -(sum & 1));
}

/* The table follows the code. Each entry is the difference from the last, in one byte if it fits.
 */
static uint16_t find_line(struct memory_reader *memory, const union known_method *method,
			  uint32_t index)
{
	enum { LONG_ENTRY = 0xff };
	uintptr_t at = method->code + method->code_size;
	uint32_t start = 0, line = 0, best_start = 0, best = 0, byte;

	for (int entry = 0;
	     method->has_lines && entry < LARGEST_METHOD && (byte = read_number(memory, at++, 1));
	     entry++) {
		start += byte == LONG_ENTRY ? (uint32_t)read_difference(memory, &at) : byte >> 3;
		line += byte == LONG_ENTRY ? (uint32_t)read_difference(memory, &at) : byte & 7;
		if (!best || (start <= index && start >= best_start)) {
			best_start = start <= index ? start : 0;
			best = line;
		}
	}
	return best;
}

static uint32_t publish_text(struct symbol class, struct symbol name, const char *source)
{
	struct coz_shared *shared = agent.host->shared;
	const size_t size = class.size + 1 + name.size + 1 + strlen(source) + 1;

	if (LOAD(shared->method_text_used) >= COZ_METHOD_BYTES)
		return 0;

	const size_t at = 1 + (size_t)atomic_fetch_add(&shared->method_text_used, size);
	char *text = shared->method_text + at;

	if (at + size > COZ_METHOD_BYTES)
		return 0;
	for (size_t i = 0; i < class.size; i++)
		*text++ = class.text[i] == '/' ? '.' : class.text[i];
	if (class.size)
		*text++ = '.';
	memcpy(text, name.text, name.size);
	memcpy(text + name.size + 1, source, strlen(source) + 1);
	return at;
}

static coz_place publish(const struct method *method, const char *jar, const char *source,
			 uint16_t first_line)
{
	struct coz_shared *shared = agent.host->shared;
	const uint32_t module = agent.host->module_of_classes(jar);
	uint64_t key = hash_bytes(module, method->class.text, method->class.size);

	key = hash_bytes(key + first_line, method->name.text, method->name.size);
	key = 1 | hash_bytes(key, method->signature.text, method->signature.size);
	for (uint32_t probe = 0; module && probe < MOST_PROBES; probe++) {
		const uint64_t index = (key / 2 + probe) % COZ_MAX_METHODS;
		struct coz_method *slot = &shared->methods[index];
		uint64_t seen = LOAD(slot->key);

		if (seen == 0 && atomic_compare_exchange_strong(&slot->key, &seen, key)) {
			slot->first_line = first_line;
			slot->is_spin = method->class.size == 0;
			slot->text = publish_text(method->class, method->name, source);
			if (LOAD(slot->text) == 0)
				break;
		}
		if (seen == 0 || seen == key)
			return coz_place_make(module, index << COZ_LINE_BITS);
	}
	shared->troubles[COZ_TROUBLE_METHODS]++;
	return HIDDEN_PLACE;
}

static bool learn_method(struct memory_reader *memory, uintptr_t address, union known_method *known)
{
	struct method method;

	if (!read_method(memory, address, &method))
		return false;

	struct java_class *class = class_find(method.class.text, method.class.size);

	*known = method.known;
	known->class = class;
	known->place =
		!class ? HIDDEN_PLACE :
		strcmp(class->name, PROBE_CLASS) == 0 ?
			 COZ_PLACE_TRAMPOLINE :
			 publish(&method, class->jar, class->source, find_line(memory, known, 0));
	return true;
}

static uint64_t key_of_method(uintptr_t address)
{
	return hash_mix(hash_mix(epoch, agent.host->session), address);
}

static bool recall_method(struct memory_reader *memory, uintptr_t address,
			  union known_method *method)
{
	const uint64_t key = key_of_method(address);
	_Atomic uint64_t *entry = known_methods[key % CACHED_METHODS];

	if (cache_get(entry, key, method->words, KNOWN_WORDS))
		return true;
	if (!learn_method(memory, address, method))
		return false;
	cache_put(entry, key, method->words, KNOWN_WORDS);
	return true;
}

static coz_place find_place(uintptr_t address, uintptr_t position)
{
	struct memory_reader memory = { 0 };
	union known_method method;

	if (!recall_method(&memory, address, &method))
		return NO_PLACE;

	const uintptr_t index = position > LARGEST_METHOD ? position - method.code : position;

	if (position > LARGEST_METHOD && index > method.code_size)
		return NO_PLACE;
	return method.place == HIDDEN_PLACE || method.place == COZ_PLACE_TRAMPOLINE ?
		       method.place :
		       method.place | find_line(&memory, &method, index);
}

coz_place method_place(uintptr_t method, uintptr_t position)
{
	const uint64_t key = hash_mix(key_of_method(method), position);
	_Atomic uint64_t *entry = places[key % CACHED_PLACES];
	coz_place place;

	if (!cache_get(entry, key, &place, 1) && (place = find_place(method, position)) != NO_PLACE)
		cache_put(entry, key, &place, 1);
	return place;
}

coz_place spinning_place(void)
{
	static const char name[] = "[spinning]";

	return publish(&(struct method){ .name = { name, sizeof name - 1 } }, COZ_JDK_CLASSES, "",
		       0);
}

struct java_class *sampled_method_class(uintptr_t address)
{
	union known_method method;

	return recall_method(&(struct memory_reader){ 0 }, address, &method) ? method.class : NULL;
}

struct java_class *method_class(uintptr_t address)
{
	struct method method;

	return read_method(&(struct memory_reader){ 0 }, address, &method) ?
		       class_find(method.class.text, method.class.size) :
		       NULL;
}
