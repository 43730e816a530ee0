/* The encodings of real processors' events. */
#include "tests/unit/track.h"

TEST(attributes_set_the_fields_of_raw_codes)
{
	expect_events("r3f,threshold=4,threshold_compare=2,threshold_count", "0=4/3f/94:u ");
	expect_refusal("r3f,treshold=1", "no attribute", "Did you mean threshold");
	expect_refusal("r3f,umask=1", "no attribute", "threshold_compare and threshold_count");
}

/* The expected codes are those in Arm's manual. */
TEST(neoverse_events_are_encoded_without_the_processor)
{
	setenv("LIBPFM_FORCE_PMU", "arm_n1", 1);
	expect_events("INST_RETIRED,L1D_CACHE_REFILL,sys1", "0=4/8/0:u 1=4/3/0:u:k ");
}
