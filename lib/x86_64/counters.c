#include "lib/arch/native.h"

/* Of an event-select register. */
const struct event_field native_event_fields[] = {
	{ "umask", 8, 8, false }, { "edge", 18, 1, false },	  { "pc", 19, 1, false },
	{ "any", 21, 1, false },  { "inv", 23, 1, false },	  { "cmask", 24, 8, false },
	{ "ldlat", 0, 16, true }, { "offcore_rsp", 0, 64, true }, { NULL },
};

uint64_t native_timestamp(void)
{
	return __builtin_ia32_rdtsc();
}
