#include "tests/fuzz/parsers.h"

#include "gdbext/gdb/tables.h"
#include "lib/base/text.h"
#include "lib/control/clauses.h"
#include "lib/control/condition.h"
#include "lib/control/option_table.h"
#include "lib/director/blend.h"
#include "lib/director/merge.h"
#include "lib/link/link.h"
#include "lib/link/protocol.h"
#include "lib/linux/maps.h"
#include "lib/page/page.h"
#include "lib/report/annotation.h"
#include "lib/report/difference.h"
#include "lib/report/exports.h"
#include "lib/report/report.h"
#include "lib/report/time_table.h"
#include "lib/track/plan.h"
#include "runtime/signal/cfi.h"
#include "runtime/signal/condition.h"

#include <jansson.h>

#define MUST(ok) ((ok) ? (void)0 : (fprintf(stderr, "not so: %s\n", #ok), abort()))

static char *text_of(const uint8_t *bytes, size_t size)
{
	return memcpy(allocate(size + 1, 1), bytes, size);
}

static void print_texts(struct view *view)
{
	const struct analysis *analysis = view->analysis;
	AUTO(times_clear) struct times times = { analysis, .request = &(struct time_request){ 0 } };
	AUTO(excerpts_clear) struct excerpts excerpts = { .view = view };
	const struct point *point = analysis->points.count ? analysis->points.items[0].point : NULL;

	report_outline(view);
	report_table(view, 0);
	report_csv(analysis, view->terminal.out);
	error_free(times_add_up(&times));
	times_sort(&times);
	times_table(&times, view, DEFAULT_ROWS, false);
	times_folded(&times, view->terminal.out);
	excerpts_add_figures(&excerpts, point);
	annotate_summary(&excerpts, point, DEFAULT_ROWS);
	annotate_source(&excerpts, COVER_HOTTEST, DEFAULT_ROWS);
	if (analysis->options.by > SUBJECT_FUNCTION)
		return;

	AUTO(comparison_clear) struct comparison comparison = compare(analysis, analysis);

	struct text page = { 0 };

	difference_warn(&comparison, view);
	difference_table(&comparison, view, DEFAULT_ROWS);
	page_write_data(view, &comparison, false, text_stream(&page));
	free(text_finish(&page));
}

static bool is_json(const char *text)
{
	json_t *parsed = json_loads(text, 0, NULL);

	json_decref(parsed);
	return parsed;
}

/* Whatever loads gives valid JSON, tables that cannot steer a terminal, and no markup. */
static void check_reports(const struct profile *profile, struct analysis_options options)
{
	options.with_stacks = true;

	AUTO(analysis_clear)
	struct analysis analysis = analyse(profile, options);
	struct text tables = { 0 }, json = { 0 }, page = { 0 }, pprof = { 0 };
	AUTO(view_clear)
	struct view view = { &analysis, .terminal = { text_stream(&tables), 80, false, true } };

	print_texts(&view);
	error_free(export_folded(&analysis, view.terminal.out));
	view.terminal = terminal_for_markdown(view.terminal.out);
	report_outline(&view);
	export_pprof(&analysis, text_stream(&pprof));
	free(text_finish(&pprof));
	report_json(&analysis, text_stream(&json));
	page_write_data(&view, NULL, true, text_stream(&page));

	AUTO_FREE char *tables_text = text_finish(&tables), *json_text = text_finish(&json),
		       *page_text = text_finish(&page);

	MUST(!strpbrk(tables_text, "\033\r\b"));
	MUST(is_json(json_text));
	MUST(is_json(page_text) && !strchr(page_text, '<'));
}

static void feed_profile(const uint8_t *bytes, size_t size)
{
	AUTO_FREE char *text = text_of(bytes, size);
	AUTO_FCLOSE FILE *in = must_exist(fmemopen(text, size, "r"));
	AUTO(profile_clear) struct profile profile = { 0 };
	struct error *error = profile_read_stream(&profile, in, "input");

	MUST(!error || (starts_with(error->cause, "input:") && error->remedy));
	error_free(error);
	check_reports(&profile, (struct analysis_options){ .by = SUBJECT_LINE,
							   .metric = size / 2 % METRICS });
	check_reports(&profile,
		      (struct analysis_options){ .by = size % 2 ? SUBJECT_PATH : SUBJECT_THREAD });
}

/* Lines of a name and a value; this takes in locations and durations. */
static void feed_options(const uint8_t *bytes, size_t size)
{
	AUTO_FREE char *text = text_of(bytes, size);
	AUTO(options_clear) struct options options = options_default();

	for (char *rest = text, *value; (value = strsep(&rest, "\n"));) {
		const char *name = strsep(&value, " ");

		error_free(options_set(&options, name, value));
	}
	error_free(options_check(&options));
	EACH (point, &options.points)
		if (point->location.function)
			function_name_matches(function_name_word(point->location.function),
					      point->location.function);
}

static void feed_condition(const uint8_t *bytes, size_t size)
{
	AUTO_FREE char *text = text_of(bytes, size);
	AUTO_FREE operation_list operations = { 0 };
	struct error *error = condition_read(text, 0x10, &operations);
	const uint64_t registers[COZ_REGISTERS] = { 0 };

	if (!error)
		condition_evaluate(operations.items, operations.count, registers,
				   &(struct safe_memory){ 0 }, &(uint64_t){ 0 });
	error_free(error);
}

static struct viewpoint viewpoint_at(struct module *own, const char *function)
{
	size_t count;
	const struct symbol *symbols = module_symbols(own, &count);

	while (strcmp(symbols->raw_name, function) != 0)
		symbols++;
	return (struct viewpoint){ own, symbols->span.begin, NULL };
}

/* Their names are looked up in this very function. */
static void feed_clauses(const uint8_t *bytes, size_t size)
{
	AUTO_FREE char *text = text_of(bytes, size);
	AUTO_FREE operation_list operations = { 0 };
	const uint64_t registers[COZ_REGISTERS] = { 0 };
	struct clauses clauses;
	const char *place;
	/* It holds names, which the fuzzer frees after each input. */
	AUTO(module_close_at) struct module *own = NULL;

	MUST(!module_open("/proc/self/exe", &own));

	struct error *error = clauses_split(text, &place, &clauses) ?:
				      clause_compile("if", clauses.condition, place,
						     viewpoint_at(own, __func__), &operations);

	if (!error)
		condition_evaluate(operations.items, operations.count, registers,
				   &(struct safe_memory){ 0 }, &(uint64_t){ 0 });
	error_free(error);
}

static void feed_gdb_output(const uint8_t *bytes, size_t size)
{
	AUTO_FREE char *text = text_of(bytes, size);
	AUTO_FREE mapping_list maps = maps_parse(text);
	struct breakpoint breakpoint;

	if (find_breakpoint(text, 0, &breakpoint))
		typed_location(text, &breakpoint);
	find_own_breakpoint(text, "del", "main");
	read_inferior(text);
	words_split(text);
	MUST(read_threads(text).count % THREAD_WORDS == 0);
	MUST(scratch_release());
}

static void feed_unwind_data(const uint8_t *bytes, size_t size)
{
	const struct cursor all = { bytes, bytes + size, false };
	struct frame_entry entry = { .common_program = { bytes, bytes, false },
				     .program = all,
				     .code_factor = 1,
				     .data_factor = -8 };
	struct registers registers = { 0 };
	uint64_t value = 0;

	cfi_step(&entry, 100, &registers, &(struct memory_reader){ 0 });
	cfi_evaluate(all, &registers, &(struct memory_reader){ 0 }, &value);
	eh_frame_find(&(struct eh_frame){ { .header = bytes }, bytes, bytes + size },
		      (uintptr_t)bytes + 64, &entry);
}

static void feed_events(const uint8_t *bytes, size_t size)
{
	AUTO_FREE char *text = text_of(bytes, size);
	AUTO(plan_clear) struct plan plan = { 0 };
	struct error *error = plan_add_set(&plan, text);

	MUST(!error == (plan.pics.count > 0));
	error_free(error);
}

static void keep_text(void *copy, const char *text)
{
	fputs(text, text_stream(copy));
}

/* Whatever a node sends, the profile that the director has written opens. */
static void feed_records(const uint8_t *bytes, size_t size)
{
	AUTO_FREE char *text = text_of(bytes, size);
	AUTO(options_clear) struct options options = options_default();
	AUTO(profile_clear) struct profile profile = { 0 };
	struct text copy = { 0 };
	struct recorder recorder = { -1, -1, .forward = keep_text, .context = &copy,
				     .has_no_file = true };
	struct merged merged = { .service = name_of("node") };

	MUST(!recorder_begin(&recorder, &options, "first", NULL, 0));
	error_free(merge_records(&merged, &recorder, text));
	merged_end(&merged);
	EACH (point, &merged.points)
		free(point->latencies);
	CLEAR(&merged.points);
	recorder_end(&recorder);
	recorder_clear(&recorder);

	AUTO_FREE char *written = text_finish(&copy);
	AUTO_FCLOSE FILE *in = must_exist(fmemopen(written, strlen(written), "r"));

	MUST(!profile_read_stream(&profile, in, "copy") && profile.runs.count == 1);
	check_reports(&profile, (struct analysis_options){ .by = SUBJECT_THREAD });
}

static void read_message(const struct message *message, struct profile *profile)
{
	AUTO(node_state_clear) struct node_state state = { 0 };
	AUTO(options_clear) struct options options = options_default();
	AUTO(outcome_clear) struct outcome whole = { 0 };
	struct answer answer = { 0 };
	const struct outcome *parts[] = { &answer.outcome, &answer.outcome };
	struct order order = { .pace.name = name_of("p"), .dilation = 0.5 };

	if (message->kind == MESSAGE_HELLO)
		error_free(read_hello(message->data, &(struct hello){ 0 }));
	else if (message->kind == MESSAGE_WELCOME)
		error_free(read_welcome(message->data, &options));
	else if (message->kind == MESSAGE_STATE)
		error_free(read_state(message->data, profile, &state));
	else if (message->kind == MESSAGE_ORDER)
		error_free(read_order(message->data, profile, &answer.serial, &order));
	else if (message->kind == MESSAGE_OUTCOME) {
		struct error *error = read_answer(message->data, &answer);

		if (!error)
			blend_outcomes(&order, &(outcome_list){ parts, COUNT_OF(parts), 0 },
				       &whole);
		error_free(error);
	}
	MUST(!options.load && order.dilation < 1);
	outcome_clear(&answer.outcome);
}

static void feed_link(const uint8_t *bytes, size_t size)
{
	AUTO(profile_clear) struct profile profile = { 0 };
	struct link link = { -1, -1, .is_closed = true };
	struct message message;

	bytes_add(&link.received, bytes, size);
	while (link_next(&link, &message))
		read_message(&message, &profile);
	MUST(bytes_size(&link.received) == 0);
	link_close(&link);
}

#define RUN "\trun=0123456789abcdef\n"
#define PAIR(duration)                                                                   \
	"experiment\tselected=a.c:3\tspeedup=0.00\tduration=1000\tselected-time=500" RUN \
	"throughput-point\tname=p\tdelta=20" RUN                                         \
	"experiment\tselected=a.c:3\tspeedup=0.50\tduration=" #duration                  \
	"\tcredited=250\tdelay=250" RUN "throughput-point\tname=p\tdelta=20" RUN         \
	"latency-point\tname=l\tarrivals=9\tdepartures=9\tdifference=1" RUN

#define NOTE(fields) "runtime\tabout=" fields RUN
#define TRIAL(terms, speedup, duration)                                                    \
	"experiment\tselected=a.c:3\t" terms "\tspeedup=" #speedup "\tduration=" #duration \
	"\tcredited=400\tdelay=400\tpaused=400" RUN                                        \
	"throughput-point\tname=p\tdelta=9\twork=990" RUN
#define TRIALS(terms) TRIAL(terms, 0, 1000) TRIAL(terms, 0.5, 750)

/* clang-format off */
static const char search[] =
	"startup\ttime=1\tversion=2\tsearch=1" RUN
	NOTE("thread\tid=0\tprogram=m\tentry=g\tcount=1")
	NOTE("thread\tid=1\tprogram=m\tentry=w\tname=n\tpool=1\tcount=2")
	NOTE("stage\tid=0\tthread=0\tactivity=holding\tlocation=a.c:2")
	NOTE("stage\tid=1\tthread=0\tactivity=idle\twaker=1")
	NOTE("stage\tid=2\tthread=1\tactivity=running")
	NOTE("frame\tid=0\tlocation=a.c:3\tfunction=f\tdeclared=a.c:1\tscope=both")
	NOTE("frame\tid=1\tlocation=a.c:9\tfunction=g\tdeclared=a.c:8\tscope=both")
	NOTE("frame\tid=2\tfunction=w")
	NOTE("site\tid=0\tmodule=m\taddress=1\tframes=0,1")
	NOTE("site\tid=1\tmodule=m\taddress=2\tframes=2")
	NOTE("stack\tid=0\tstage=0\tsites=0")
	NOTE("stack\tid=1\tstage=1\tsites=1,0")
	NOTE("stack\tid=2\tstage=2\tsites=1")
	TRIALS("unit=thread\tthread=0") TRIALS("unit=stage\tstage=2\tthread=1") TRIALS("function=f")
	NOTE("times\tstacks=0:40:4000:4000:2000:9,1:9:2000:2000:999,2:20:2000:2000:999")
	NOTE("slice\tuntil=3000\tlength=900\tsampled=900\twatched=3000\tthreads=0:800,1:9:0:7000")
	NOTE("slice-point\tname=p\tkind=throughput\tvisits=9")
	NOTE("slice\tuntil=6000\tlength=0\twatched=3000\twarm-up=1\tthreads=1:0:0:0:0:9000")
	NOTE("point\tname=p\tkind=throughput\tvisits=54")
	"runtime\ttime=6000\tcpu=6000\tcalm=3000\tsamples=60" RUN;

#define TIMED(terms, speedup, latencies) \
	"experiment\tselected=a.c:3\t" terms "\tspeedup=" #speedup "\tduration=900000" RUN \
	"latency-point\tname=l\tarrivals=900\tdepartures=900\tdifference=1\tlatencies=" latencies RUN
#define TIMED_PAIR(terms) TIMED(terms, 0, "300:800,330:60,400:40") TIMED(terms, 0.5, "290:800,370:100")
#define SET "unit=set\tmember-1=a.c:3\tmember-2=a.c:9"

static const char tail[] =
	"startup\ttime=1\tversion=2" RUN
	TIMED_PAIR("function=f") TIMED_PAIR("function=f") TIMED_PAIR("function=f") TIMED_PAIR(SET)
	NOTE("slice\tuntil=7200000\tlength=3600000")
	NOTE("slice-point\tname=l\tkind=latency\tvisits=900\tlatencies=300:800,400:100")
	NOTE("assumption\tlocation=a.c:7\tpercent=50")
	NOTE("point\tname=l\tkind=latency\tvisits=7200\tlatencies=300:3200,400:160")
	"runtime\ttime=7200000\tcpu=6000\tcalm=3000\tsamples=60" RUN;

#define SAY(kind, text) "\036coz1:" kind "." text "\n"
#define THEN "\035J"

static const char conversation[] =
	"Last login\n\036coz1:H+hello\tprotocol=1\n"
	SAY("H", "\tprogram=a\trank=1\tranks=2")
	SAY("W", "set\tname=fixed-line\tvalue=a.c:3" THEN "set\tname=load\tvalue=true")
	SAY("S", "state\techo=5\tready=1\tperiod=9" THEN "pace\tname=p\tgap=9" THEN "code\tlocation=a.c:3")
	SAY("O", "order\tserial=1\tpurpose=3\tspeedup=50\tdilation=0.5\tname=p" THEN
		 "threads\tprogram=m\tentry=g\tactivity=running" THEN "code\tlocation=a.c:3")
	SAY("U", "outcome\tserial=1\tduration=900\tcredited=400" THEN
		 "passage\tname=p\taligned=1\tvisits=9\tin-flight=1\tlatencies=300:9");
/* clang-format on */

const struct parser parsers[] = {
	{ "search", feed_profile, search },
	{ "tail", feed_profile, tail },
	{ "records", feed_records, search },
	{ "link", feed_link, conversation },
	{ "clauses", feed_clauses,
	  "f key size if (parsers[size % 4].name[0] == 'a' && !*bytes) || -size >> 0x3 != METRICS" },
	{ "profile", feed_profile,
	  "startup\ttime=1\tversion=1\tcommand=a%09b" RUN PAIR(750) PAIR(760) PAIR(740) PAIR(
		  755) "samples\tlocation=a.c:3\tcount=4\town=9\ttotal=9\tcalm=5" RUN
		       "runtime\tabout=address\tmodule=m\taddress=1\tlocation=a.c:3\tfunction=f\tcount=1\tcpu=9" RUN
		       "runtime\tabout=stack\tframes=g;f\tmodule=m\tcpu=9" RUN
		       "runtime\tabout=binary\tpath=m\tbuild-id=ab\tkind=program" RUN
		       "runtime\tabout=source\tpath=a.c\tdigest=5" RUN
		       "runtime\tabout=function\tlocation=a.c:1\tfunction=f\tcount=4\ttotal=9\ttext=3" RUN
		       "runtime\tabout=point\tname=p\tkind=throughput\tvisits=9\tlocation=a.c:4" RUN
		       "runtime\tabout=probe\tslowdown=0.1\tloss=0.1" RUN
		       "runtime\tabout=warning\tcode=c\tmessage=m" RUN
		       "runtime\ttime=9\tcpu=20\tcalm=9\tsamples=4\tidle-share=0.1" RUN
		       "startup\ttime=2\n{\"type\":\"experiment\",\"selected\":\"B:1\",\"speedup\":0.25,\"duration\":9}\n" },
	{ "options", feed_options,
	  "progress n=a/b.c:12\nbegin x.c:ns::f<int>(long)\nend *0x10\nduration 1.5ms\n"
	  "fixed-speedup 50%\nmax-slowdown 1.5\nprogress operator<<\nquiet on" },
	{ "condition", feed_condition,
	  "Scope: 0x10\n  0  reg 6\n  3  ext 32\n  5  const8 244\n  7  ext 8\n  9  add\n 10  ref32\n"
	  " 11  if_goto 16\n 14  const8 1\n 16  pick 0\n 18  end\n" },
	{ "gdb-output", feed_gdb_output,
	  "  Num  Description       Connection           Executable\n"
	  "* 1    process 12        1 (native)           /a b\n"
	  "2       breakpoint     del  n   <MULTIPLE>\n\tstop only if a (host evals)\n"
	  "2.1                         y-  0x1139 in main(int) at /a.cc:3\n"
	  "3       breakpoint     keep y   <PENDING>  late if x\nbreak late\n"
	  "* 1    Thread 0x7f (LWP 12) \"a\"\n1000-2000 r-xp 0 0:0 1 /lib/libc.so.6\n" },
	{ "events", feed_events,
	  "pic1=task-clock,faults,r1c2,0x3c,sys,nouser2,umask2=0x1,inv,cmask=3,cycles:k" },
	{ "unwind-data", feed_unwind_data,
	  "\x0c\x07\x08\x90\x01\x41\x0e\x10\x86\x02\x0a\x43\x0d\x06\x0b\x0f\x03\x77\x08\x06" },
	{ 0 },
};
