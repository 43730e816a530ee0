/* Finds the begin of each request that ends.
 *
 * An end takes a begin with its key, preferring one of its own thread. With no key it takes its
 * thread's oldest, or else the oldest of all. */
#ifndef COZ_PAIRING_H
#define COZ_PAIRING_H

#include "runtime/abi.h"

#include <stdbool.h>
#include <stddef.h>

/* Past this, the oldest begin is given up. */
enum { MOST_OPEN_REQUESTS = 65536 };

struct pairing;

struct pairing *pairing_create(void);
void pairing_destroy(struct pairing *pairing);

/* Visits must come in the order of their time. */
void pairing_begin(struct pairing *pairing, const struct coz_timed_visit *visit);
/* False if it has no begin. The latency is in virtual time, and may be below 0. */
bool pairing_end(struct pairing *pairing, const struct coz_timed_visit *visit, int64_t *latency);
/* Visits have been missed: the open requests may have ended, and others begun. */
void pairing_forget(struct pairing *pairing);

/* The begins that will not get an end, as far as one can tell. */
uint64_t pairing_unmatched(const struct pairing *pairing);

#endif
