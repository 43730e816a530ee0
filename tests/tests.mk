# The tests, the linters and the benchmarks. Included by the Makefile.

PYTHON = python3 -B
TEST_ENVIRONMENT = COZ_BUILD='$(CURDIR)' PYTHONPATH='$(abspath $(srcdir))/tests'

# Unit tests reach the library, and the parts of the runtime that need no process.
TESTED_SOURCES = tests/fuzz/parsers.c $(LIB_SOURCES) \
	$(call sources,runtime/signal/*.c runtime/clock/*.c runtime/glibc/host.c \
		$(patsubst %,runtime/$(ARCH)/%.c,code frames guarded) \
		$(patsubst %,runtime/jvm/%.c,bytes pool bytecode insert request class_file) \
		gdbext/gdb/scratch.c gdbext/gdb/script.c gdbext/gdb/tables.c)
UNIT_SOURCES = $(call native,tests/unit/*.c tests/unit/*/*.c) $(TESTED_SOURCES)
UNIT_LIBS = $(LIBS) $(shell pkg-config --libs check)
SANITIZE = -O1 -fsanitize=address,undefined -fno-sanitize-recover=all

$(patsubst %,test-build/%/lib/page/page.o,plain sanitized fuzzed): $(PAGE_FILES)

test-build/plain/%.o: %.c Makefile | $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

test-build/sanitized/%.o: %.c Makefile | $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) $(SANITIZE) -c $< -o $@

test-build/unit: $(UNIT_SOURCES:%.c=test-build/plain/%.o) $(GENERATED).o
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(UNIT_LIBS) -o $@

test-build/unit-sanitized: $(UNIT_SOURCES:%.c=test-build/sanitized/%.o) $(GENERATED).o
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) $^ $(UNIT_LIBS) -o $@

# `make check TESTS='test_run unit'` runs the tests whose names hold one of those words.
check: all test-build/unit test-build/unit-sanitized
	@$(TEST_ENVIRONMENT) $(PYTHON) $(srcdir)/tests/run.py $(TESTS)

FUZZ_SECONDS = 300
FUZZ = clang $(LANGUAGE) $(CPPFLAGS) -g $(SANITIZE)

test-build/fuzzed/%.o: %.c Makefile | $(HEADERS)
	@mkdir -p $(@D)
	$(FUZZ) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

test-build/fuzz: $(patsubst %.c,test-build/fuzzed/%.o,tests/fuzz/driver.c $(TESTED_SOURCES)) \
		$(GENERATED).o
	$(FUZZ) -fsanitize=fuzzer $^ $(LIBS) -o $@

fuzz: test-build/fuzz
	mkdir -p test-build/corpus
	$< -max_total_time=$(FUZZ_SECONDS) -timeout=10 -artifact_prefix=test-build/ test-build/corpus

REAL = redis attach programs suites busy answers kills links stack soak jvm go

check-real: all
	@status=0; for name in $(REAL); do \
		$(TEST_ENVIRONMENT) $(PYTHON) $(srcdir)/tests/real/$$name.py || status=1; done; exit $$status

test-build/coverage: $(patsubst %.c,test-build/plain/%.o,tests/bench/coverage.c $(LIB_SOURCES)) \
		$(GENERATED).o
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

BENCHMARKS = costs points reports times counters multitudes waking whole_cost jvm go director

bench: all test-build/coverage
	@status=0; for name in $(BENCHMARKS); do \
		$(TEST_ENVIRONMENT) $(PYTHON) $(srcdir)/tests/bench/$$name.py $(ARGS) || status=1; done; exit $$status

pictures: all
	@$(TEST_ENVIRONMENT) $(PYTHON) $(srcdir)/tests/pictures.py

# make accuracy ARGS='flat grain-40'
accuracy: all
	@$(TEST_ENVIRONMENT) $(PYTHON) $(srcdir)/tests/truth/accuracy.py $(ARGS)

# make servers ARGS='--way gdb postgres-crowd'
servers: all
	@$(TEST_ENVIRONMENT) $(PYTHON) $(srcdir)/tests/truth/servers.py $(ARGS)

# make score ARGS='--rounds 2 barrier'
score: all
	@$(TEST_ENVIRONMENT) $(PYTHON) $(srcdir)/tests/truth/score.py $(ARGS)

ALL_C = $(SOURCES) $(BARE_HOST) $(call native,tests/*/*.c tests/*/*/*.c examples/*.c)
FORMATTED = $(sort $(ALL_C) $(call sources,lib/*/*.c runtime/*/*.c tests/*/*/*.c)) \
	$(call sources,cli/*.h cli/*/*.h gdbext/*.h gdbext/*/*.h lib/*/*.h runtime/*.h runtime/*/*.h \
	tests/*/*.h tests/*/*.cpp tests/*/*/*.h tests/*/*/*.cpp lib/page/*.js)
SCRIPTS = quickstart .ci/run share/coz.bash $(addprefix tests/aarch64/,boot init prepare run)

lint: lint-format lint-types lint-scripts lint-page lint-man lint-go $(ALL_C:%=lint-tidy/%)

# What a build for another architecture leaves out.
lint-architecture: $(foreach file,$(ALL_C),$(if $(findstring /$(ARCH)/,$(file)),lint-tidy/$(file))) \
	$(patsubst %.c,test-build/strict/%.o,$(filter lib/$(ARCH)/% runtime/$(ARCH)/%,$(SOURCES) $(BARE_HOST)))

lint-format:
	cd $(srcdir) && clang-format --dry-run -Werror $(FORMATTED) && ! gofmt -l tests | grep .

format:
	cd $(srcdir) && clang-format -i $(FORMATTED) && gofmt -w tests

lint-types: $(patsubst %.c,test-build/strict/%.o,$(SOURCES) $(BARE_HOST))

$(BARE_HOST:%.c=test-build/strict/%.o) $(BARE_HOST:%=lint-tidy/%): PART_FLAGS = $(BARE_FLAGS)

test-build/strict/%.o: %.c Makefile | $(HEADERS)
	@mkdir -p $(@D)
	$(COMPILE) -O2 -Werror -c $< -o $@

lint-tidy/%: $(HEADERS)
	@clang-tidy --quiet $(srcdir)/$* -- --target=$(ARCH)-linux-gnu $(LANGUAGE) $(CPPFLAGS) \
		$(PART_FLAGS) -I$(srcdir)/runtime -fno-caret-diagnostics -Wno-unknown-attributes \
		$(patsubst %,-isystem %,$(shell mpicc --showme:incdirs))

lint-scripts:
	cd $(srcdir) && shellcheck $(SCRIPTS) && flake8 --max-line-length 100 tests

# Only Debian's own node looks in that folder by itself.
lint-page:
	cd $(srcdir)/lib/page && NODE_PATH=/usr/share/nodejs eslint -f unix *.js && tsc

lint-go:
	cd $(srcdir) && for file in $(call sources,tests/*/go/*.go); do \
		GOCACHE='$(CURDIR)/test-tools/go-cache' go vet $$file || exit; done

lint-man:
	cd $(srcdir) && mandoc -Tlint -Wwarning $(MAN_PAGES)

-include $(foreach kind,plain sanitized fuzzed,$(UNIT_SOURCES:%.c=test-build/$(kind)/%.d)) \
	$(patsubst %.c,test-build/strict/%.d,$(SOURCES) $(BARE_HOST))

.PHONY: bench pictures accuracy score servers check check-real fuzz format lint lint-architecture lint-format lint-types lint-scripts lint-page lint-go lint-man
