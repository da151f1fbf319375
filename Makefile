# `make help` lists the targets.

BUILD ?= build
CFLAGS ?= -O2 -g
JOBS ?= $(shell nproc)
export CC CPPFLAGS LDFLAGS

WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wformat=2 -Wvla
LANGUAGE = -std=c11 -D_GNU_SOURCE -Iinclude -iquote src
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -pthread $(CPPFLAGS) $(CFLAGS) $(SANITIZE)
LIBRARIES = -lclblast -lOpenCL -linih -ljansson -lcsv -lpng -ljpeg -lexif -lnettle -lz -ldl -lm
SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
COMMAND_OBJECTS = $(call objects,$(wildcard src/cli/*.c))
LIBRARY_OBJECTS = $(filter-out $(COMMAND_OBJECTS),$(call objects,$(wildcard src/*/*.c))) $(BUILD)/embedded.o
TEST_OBJECTS = $(call objects,$(wildcard tests/*.c tests/*/*_test.c))
FUZZ ?= -max_total_time=600
EMBEDDED = $(BUILD)/threefry.h src/ops/record.h src/report/report.css $(wildcard cl/*)

.PHONY: all setup data run test fuzz bench lint clean help prerequisites
.DELETE_ON_ERROR:

all: $(BUILD)/aetrain ## build build/aetrain; installs nothing

setup: ## install the missing packages with apt
	@tools/packages.sh install build run test

data: ## fetch MNIST, from MNIST_MIRROR if that is set
	@tools/fetch-mnist.sh data/mnist.sha256 data/mnist

run: ## set up, build, fetch MNIST and train; ARGS go to aetrain
	@tools/packages.sh install build run
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@if tools/fetch-mnist.sh data/mnist.sha256 data/mnist; then name=mnist; else \
	    echo "MNIST could not be fetched, so this trains on Fashion-MNIST." >&2; \
	    tools/packages.sh install fashion || exit; name=fashion-mnist; fi; \
	echo $(BUILD)/aetrain configs/$$name.ini $(ARGS); $(BUILD)/aetrain configs/$$name.ini $(ARGS)

test: setup ## set up, and run the tests under ASan and UBSan, the kernels under Oclgrind, and the fuzzers briefly
	@$(MAKE) --no-print-directory -j$(JOBS) all $(BUILD)/run-tests
	@$(MAKE) --no-print-directory -j$(JOBS) BUILD=$(BUILD)/sanitized SANITIZE='$(SANITIZERS)' \
	    all $(BUILD)/sanitized/run-tests
	tests/run.sh $(BUILD)
	@$(MAKE) --no-print-directory fuzz FUZZ='-seed=1 -runs=4000'

fuzz: ## fuzz each parser for ten minutes, or as libFuzzer's options in FUZZ say
	@tools/packages.sh install build fuzz
	@$(MAKE) --no-print-directory -j$(JOBS) BUILD=$(BUILD)/fuzz CC=clang \
	    SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link' $(BUILD)/fuzz/target
	tests/fuzz/run.sh $(BUILD)/fuzz/target $(FUZZ)

bench: all data ## time aetrain beside PyTorch, which PYTHON must have; ARGS go to tools/bench
	$(or $(PYTHON),python3) tools/bench/compare.py --aetrain $(BUILD)/aetrain $(ARGS)

lint: ## check the format and lint all code
	tools/lint.sh $(BUILD) $(LANGUAGE) $(WARNINGS)

clean: ## remove the build folder
	rm -rf $(BUILD)

help: ## list the targets
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile

prerequisites:
	@tools/packages.sh check build

$(BUILD)/aetrain: $(COMMAND_OBJECTS) $(BUILD)/libaetrain.a
	@echo "link $@"
	@$(COMPILE) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/run-tests: $(TEST_OBJECTS) $(BUILD)/libaetrain.a
	@echo "link $@"
	@$(COMPILE) $(LDFLAGS) -o $@ $^ $(LIBRARIES) $$(pkg-config --libs check)

$(BUILD)/target: $(BUILD)/tests/fuzz/target.o $(BUILD)/libaetrain.a
	@echo "link $@"
	@$(COMPILE) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/libaetrain.a: $(LIBRARY_OBJECTS)
	@rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/tests/%.o: LANGUAGE += -iquote tests
$(BUILD)/%.o: %.c | prerequisites
	@echo "compile $<"
	@mkdir -p $(@D) && $(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/embedded.o: tools/embed.sh src/base/embedded.h $(EMBEDDED)
	@echo "embed the kernels"
	@tools/embed.sh $(EMBEDDED) >$(BUILD)/embedded.c && $(COMPILE) -c -o $@ $(BUILD)/embedded.c

$(BUILD)/threefry.h: tools/flatten-threefry.sh | prerequisites
	@mkdir -p $(@D) && tools/flatten-threefry.sh $(CC) $(CPPFLAGS) >$@

-include $(patsubst %.o,%.d,$(COMMAND_OBJECTS) $(LIBRARY_OBJECTS) $(TEST_OBJECTS) $(BUILD)/tests/fuzz/target.o)
