#ifndef TURNS_H
#define TURNS_H

#include <stdint.h>

/* Computation, all on the line that names it. */
#define TURNS(count)                                             \
	for (uint64_t left_ = (count), x_ = 1; left_; left_--) { \
		x_ = x_ * 6364136223846793005u + 1;              \
		__asm__ volatile("" : "+r"(x_));                 \
	}

#endif
