/* The processor's time-stamp counter. */
#ifndef COZ_TIMESTAMP_H
#define COZ_TIMESTAMP_H

/* Its cycles in a nanosecond. Measuring that takes a few milliseconds. */
double timestamp_rate(void);

#endif
