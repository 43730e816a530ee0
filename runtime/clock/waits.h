/* What waits and wakes do to virtual time. Every wrapper is built on these.
 *
 * A thread pays before it waits or wakes. A waker stamps what it has paid under a key
 * that the sleeper also knows. A sleeper that was woken skips that much; one
 * that a timer or the outside world woke pays in full. Among joined programs there is no outside:
 * a waker that left no stamp is a peer, and has paid the total.
 */
#ifndef COZ_RUNTIME_WAITS_H
#define COZ_RUNTIME_WAITS_H

#include "runtime/clock/delay.h"
#include "runtime/clock/wait.h"

/* The key under which every pipe and eventfd also stamps, for a poll that is
 * not followed by a read. */
uint64_t wait_event_key(void);

/* Pays, and stamps `wake_key` unless it is 0. */
struct wait wait_begin(struct thread *thread, uintptr_t site, uint64_t wake_key);
/* For a call such as a write, which seldom waits, and wakes near its end: with its own credit. */
void wait_note_sending(struct wait *wait);
void wait_stamp(const struct wait *wait, uint64_t key);
bool wait_has_stamp(uint64_t key);

/* Lets the controller credit a long sleep while it lasts. */
void wait_announce_sleep(const struct wait *wait, uint64_t length);

/* A timeout is a deadline in virtual time. Call this when one expires: it
 * returns how much longer to wait, or 0. */
uint64_t wait_extension(struct wait *wait, enum wait_end end);

void wait_finish(struct wait *wait, enum wait_end end, uint64_t key);

/* Pays and stamps, for a call that wakes but never blocks. */
void wait_wake(struct thread *thread, uintptr_t site, uint64_t key);

/* Since its last event it has only looked for work. `key` is that of what it has found, or 0. */
void wait_note_idling(struct thread *thread, uint64_t key);

void wait_after_yield(struct thread *thread, uint64_t began);

/* Follows wait_wake(), once the new thread or process is made. */
void wait_after_spawn(struct thread *thread, bool is_fork);

/* Counts a visit to one end of a latency point, with its virtual time. `key` may be NULL. */
void wait_time_visit(struct thread *thread, uintptr_t site, struct coz_counter *counter,
		     const uint64_t *key);

/* Pays, and credits all that is left, as the process ends. */
void wait_exit(struct thread *thread);

/* Settles an earlier WAIT_POLLED. `key` is 0 if no channel was used. Needs the guard. */
void wait_resolve_poll(struct thread *thread, uint64_t key);

#endif
