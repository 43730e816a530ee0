// Code for each form of location. Each function is called once in each of 200 rounds.
#include "target.h"

static volatile long sink;

namespace shop
{
struct Till {
	NOINLINE void ring(int amount)
	{
		sink = amount;
	}
};

template <typename T> NOINLINE void wrap(T item)
{
	sink = (long)item;
}
} // namespace shop

static NOINLINE void weigh(int grams)
{
	sink = grams;
}

static NOINLINE void weigh(double kilos)
{
	sink = (long)kilos + 1;
}

static inline __attribute__((always_inline)) void stamp(long value)
{
	sink = value * sink; /* inlined */
}

static NOINLINE void stamp_again(long value)
{
	stamp(value);
}

int main()
{
	shop::Till till;

	for (int round = 0; round < 200; round++) {
		till.ring(round);
		shop::wrap<int>(round);
		shop::wrap<double>(round);
		weigh(round);
		weigh(round * 0.5);
		stamp(round);
		stamp_again(round);
		WORK(100);
	}
	return 0;
}
