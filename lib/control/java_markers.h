/* Asks the agents in JVMs for the markers that may be Java's, and says what came of it. */
#ifndef COZ_JAVA_MARKERS_H
#define COZ_JAVA_MARKERS_H

#include "lib/control/markers.h"

/* The process has a JVM. The run's first one makes it ask for those that no native code has. */
void java_markers_meet(struct markers *markers, const struct process *process);

/* Each of these gives NULL if it has nothing to say. */

/* Why no JVM's code can be seen. */
MUST_CHECK struct error *java_explain_trouble(const struct coz_shared *shared);
/* Why the marker has not been found. */
MUST_CHECK struct error *java_marker_explain_absence(const struct markers *markers,
						     const struct marker *marker);
/* Why it does not count in some class where it has been found. */
MUST_CHECK struct error *java_marker_explain_refusal(const struct marker *marker);
/* Why it may have had no visits, although it was put in. */
MUST_CHECK struct error *java_marker_explain_silence(const struct markers *markers,
						     const struct marker *marker);

#endif
