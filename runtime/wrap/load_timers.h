/* A load generator's timerfds, which tick by its lagging clock. All are for a load alone. */
#ifndef COZ_RUNTIME_LOAD_TIMERS_H
#define COZ_RUNTIME_LOAD_TIMERS_H

/* Before the thread waits: moves its timers back by what it has paid since they were set. */
void load_timers_put_off(void);
/* After a count was read: if `file` is a timer, makes that the ticks of virtual time. */
void load_timer_recount(int file, void *count);
void load_timer_forget(int file);

#endif
