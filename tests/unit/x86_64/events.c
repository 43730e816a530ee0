/* The encodings of real processors' events. */
#include "tests/unit/track.h"

TEST(attributes_set_the_fields_of_raw_codes)
{
	expect_events("r1c2,0x3c,faults,umask=0x20,cmask1=2,inv1,edge0",
		      "0=4/420c2/0:u 1=4/280203c/0:u 2=1/2/0:u ");
	expect_events("r1b7,offcore_rsp=0x3fbc000001,any,pc", "0=4/2801b7/3fbc000001:u ");
}

/* The expected codes are those in the makers' manuals. */
TEST(skylake_events_are_encoded_without_the_processor)
{
	setenv("LIBPFM_FORCE_PMU", "skl", 1);
	expect_events("INST_RETIRED.ANY_P,mem_load_retired:l1_miss,sys1,task-clock",
		      "0=4/c0/0:u 1=4/8d1/0:u:k 2=1/1/0:u ");
	expect_events("UOPS_ISSUED:ANY:c=1:i,pic1=UOPS_ISSUED:ANY,cmask1=1,inv1",
		      "0=4/180010e/0:u 1=4/180010e/0:u ");
	expect_events("OFFCORE_RESPONSE_0:DMND_DATA_RD", "0=4/1b7/10001:u ");
	expect_refusal("MEM_LOAD_RETIRED", "unit mask", "L1_MISS");
	expect_refusal("MEM_LOAD_RETIRD:L1_MISS", "no event", "Did you mean MEM_LOAD_RETIRED");
}

TEST(zen_events_are_encoded_without_the_processor)
{
	setenv("LIBPFM_FORCE_PMU", "amd64_fam19h_zen3", 1);
	expect_events(
		"RETIRED_INSTRUCTIONS,RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED,RETIRED_FUSED_INSTRUCTIONS",
		"0=4/c0/0:u 1=4/c3/0:u 2=4/1000000d0/0:u ");
}

TEST(a_bad_attribute_names_its_fault_and_the_remedy)
{
	expect_refusal("faults,umask=1", "no event to apply to", "raw codes");
	expect_refusal("r3c,cmask=256", "wrong value", "0xff");
	expect_refusal("r3c,umsk=1", "no attribute", "Did you mean umask");
}
