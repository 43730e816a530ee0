/* Split debug info that dwp has packed into PROGRAM.dwp, which libdw reads only from 0.191 on.
 * Older ones can read one unit's part as a file of its own, but for its addresses. */
#ifndef COZ_PACKAGE_H
#define COZ_PACKAGE_H

#include "lib/symbols/internal.h"

/* Sets `unit->packed` and gives the unit's entry, if the package has it. */
bool package_open_unit(struct unit *unit, Dwarf_Die *die);
void package_close_unit(struct packed_unit *packed);

/* These work for any unit. The first adds the entry's code, and the second gives 0 on failure. */
void unit_add_spans(const struct unit *unit, Dwarf_Die *die, span_list *spans);
uint64_t unit_address(const struct unit *unit, Dwarf_Attribute *attribute);

#endif
