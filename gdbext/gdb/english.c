#include "gdbext/gdb/english.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

void english_set(enum english_reason reason, bool is_needed)
{
	static unsigned reasons;
	static char *users;

	users = users ?: strdup(setlocale(LC_MESSAGES, NULL) ?: "C");
	reasons = is_needed ? reasons | reason : reasons & ~reason;
	setlocale(LC_MESSAGES, reasons || !users ? "C" : users);
}
