/* A line on the terminal that shows how a run is going. */
#ifndef COZ_STATUS_LINE_H
#define COZ_STATUS_LINE_H

#include "lib/session/session.h"

/* Set `is_wanted` and zero the rest. */
struct status_line {
	bool is_wanted;
	int column; /* where it starts, or 0 if it is not shown */
	uint64_t next;
};

void status_line_update(struct status_line *line, struct session *session);
void status_line_draw(struct status_line *line, const char *status);
void status_line_erase(struct status_line *line);

#endif
