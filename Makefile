# `make help` lists the targets.

BUILD ?= build
CFLAGS ?= -O2 -g
JOBS ?= $(shell nproc)
export CC CPPFLAGS LDFLAGS

# MPI is the name that pkg-config knows one by, such as ompi-c or mpich; or "no". A build folder remembers it.
ifndef MPI
MPI := $(firstword $(filter-out none,$(patsubst $(BUILD)/mpi-is-%,%,$(wildcard $(BUILD)/mpi-is-*))) \
    $(foreach name,mpi-c ompi-c mpich,$(shell pkg-config --exists $(name) 2>/dev/null && echo $(name))) none)
endif
ifeq ($(filter no none,$(MPI)),)
MPI_FLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I $(MPI)))
MPI_LIBRARIES := $(shell pkg-config --libs $(MPI))
$(if $(MPI_LIBRARIES),,$(error pkg-config does not know $(MPI); set PKG_CONFIG_PATH, or MPI to another or to no))
endif

VERSION := $(shell sed -n 's/^.define AE_VERSION "\(.*\)"/\1/p' include/aetrain.h)
SONAME = libaetrain.so.$(firstword $(subst ., ,$(VERSION)))
WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wformat=2 -Wvla
LANGUAGE = -std=c11 -D_GNU_SOURCE -Iinclude -iquote src -iquote cl -isystem $(BUILD) $(MPI_FLAGS)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -pthread -fPIC -fvisibility=hidden $(CPPFLAGS) $(CFLAGS) $(SANITIZE)
LINK = $(COMPILE) $(LDFLAGS) -Wl,--as-needed
COMMON_LIBRARIES = -lclblast -lOpenCL -linih -ljansson -lcsv -lpng -ljpeg -ltiff -lexif -lnettle -lprotobuf-c -larchive \
    -lutf8proc -lz -ldl -lm
LIBRARIES = $(COMMON_LIBRARIES) $(MPI_LIBRARIES)
SANITIZERS = -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all

objects = $(patsubst %.c,$(BUILD)/%.o,$(1))
COMMAND_OBJECTS = $(call objects,$(wildcard src/cli/*.c))
LIBRARY_SOURCES = $(filter-out src/cli/% src/comm/$(if $(MPI_LIBRARIES),single,mpi).c,$(wildcard src/*/*.c src/*/*/*.c))
LIBRARY_OBJECTS = $(call objects,$(LIBRARY_SOURCES)) $(BUILD)/embedded.o $(BUILD)/onnx.pb-c.o
TEST_OBJECTS = $(call objects,$(wildcard tests/*.c tests/*/*_test.c))
FUZZ ?= -max_total_time=600
EMBEDDED = $(BUILD)/threefry.h src/spec/units.h src/spec/losses.h src/ops/record.h src/engine/gpu/geometry.h \
    src/engine/gpu/top_k_record.h src/report/report.css $(wildcard cl/*/*.cl cl/*/*/*.cl)

.PHONY: all setup data run test test-c test-outside test-python fuzz bench bench-tables docs lint clean help prerequisites
.DELETE_ON_ERROR:

all: $(addprefix $(BUILD)/,aetrain libaetrain.so python/libaetrain.so aetrain.1 completion.bash) ## build the command and the libraries

setup: ## install the missing packages with apt
	@tools/packages.sh install build run

data: ## fetch MNIST, from MNIST_MIRROR if that is set
	@tools/fetch-mnist.sh

run: ## set up, build, fetch MNIST and train; ARGS go to aetrain
	@tools/packages.sh install build run
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@if tools/fetch-mnist.sh; then name=mnist; else \
	    echo "MNIST could not be fetched, so this trains on Fashion-MNIST." >&2; \
	    tools/packages.sh install fashion || exit; name=fashion-mnist; fi; \
	echo $(BUILD)/aetrain configs/$$name.ini $(ARGS); $(BUILD)/aetrain configs/$$name.ini $(ARGS)

test: ## install what is missing, and run the next three
	@$(MAKE) --no-print-directory test-c
	@$(MAKE) --no-print-directory test-outside
	@$(MAKE) --no-print-directory test-python

test-c: ## test the library and the command under ASan and UBSan, the kernels under Oclgrind, and fuzz briefly
	@tools/packages.sh install build run test
	@$(MAKE) --no-print-directory -j$(JOBS) all $(BUILD)/run-tests
	@$(MAKE) --no-print-directory -j$(JOBS) BUILD=$(BUILD)/sanitized SANITIZE='$(SANITIZERS)' \
	    $(BUILD)/sanitized/aetrain $(BUILD)/sanitized/run-tests
	tests/run.sh $(BUILD)
	@$(MAKE) --no-print-directory fuzz FUZZ='-seed=1 -runs=4000 -max_total_time=5'

test-outside: ## test installing, the Debian package and the manual's C example
	@tools/packages.sh install build run test deb
	@$(MAKE) --no-print-directory -j$(JOBS) all
	tests/cli/install_test.sh $(BUILD)

test-python: ## test the Python wheel, the exports and several ranks, with tools from PyPI
	@tools/packages.sh install build run test python
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@$(MAKE) --no-print-directory wheel
	tests/python/run.sh $(BUILD)

fuzz: ## fuzz each parser for ten minutes, or as libFuzzer's options in FUZZ say
	@tools/packages.sh install build fuzz
	@$(MAKE) --no-print-directory -j$(JOBS) BUILD=$(BUILD)/fuzz CC=clang MPI=no \
	    SANITIZE='$(SANITIZERS) -fsanitize=fuzzer-no-link' $(BUILD)/fuzz/target
	tests/fuzz/run.sh $(BUILD)/fuzz/target $(FUZZ)

bench: all data ## time aetrain beside PyTorch, which PYTHON must have; ARGS go to tools/bench
	$(or $(PYTHON),python3) tools/bench/compare.py --aetrain $(BUILD)/aetrain $(ARGS)

bench-tables: all ## judge scores, fillings and codes on the tables in DATA beside their peers; PYTHON and ARGS as above
	$(or $(PYTHON),python3) tools/bench/tables $(or $(DATA),$(error name the data's folder in DATA)) --aetrain $(BUILD)/aetrain $(ARGS)

docs: $(BUILD)/reference ## rewrite the table of docs/config.md from the key table
	@$< <docs/config.md >$(BUILD)/config.md && cp $(BUILD)/config.md docs/config.md

lint: ## check the format and lint all code
	@tools/packages.sh install build test python lint
	@$(MAKE) --no-print-directory -j$(JOBS) all lint-built

.PHONY: lint-built
lint-built: all
	tools/lint.sh $(BUILD) $(LANGUAGE) $(WARNINGS)

clean: ## remove the build folder
	rm -rf $(BUILD)

help: ## list the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile packaging/install.mk | expand -t 14

prerequisites:
	@tools/packages.sh check build

$(BUILD)/aetrain: $(COMMAND_OBJECTS) $(BUILD)/libaetrain.a
	@echo "link $@"
	@$(LINK) -o $@ $^ $(LIBRARIES)

$(BUILD)/run-tests: $(TEST_OBJECTS) $(BUILD)/libaetrain.a
	@echo "link $@"
	@$(LINK) -o $@ $^ $(LIBRARIES) $$(pkg-config --libs check)

$(BUILD)/target: $(BUILD)/tests/fuzz/target.o $(BUILD)/libaetrain.a
	@echo "link $@"
	@$(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES)

$(BUILD)/reference: $(call objects,tools/reference.c src/cli/usage.c) $(BUILD)/libaetrain.a
	@$(LINK) -o $@ $^ $(LIBRARIES)

$(BUILD)/libaetrain.a: $(LIBRARY_OBJECTS)
	@rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/libaetrain.so: $(LIBRARY_OBJECTS)
	@echo "link $@"
	@$(LINK) -shared -Wl,-soname,$(SONAME) -Wl,-z,defs -o $@ $^ $(LIBRARIES) && ln -sf libaetrain.so $(BUILD)/$(SONAME)

# The Python package's library never has MPI.
$(BUILD)/python/libaetrain.so: $(filter-out %/comm/mpi.o %/comm/single.o,$(LIBRARY_OBJECTS)) $(BUILD)/src/comm/single.o
	@echo "link $@"
	@mkdir -p $(@D) && $(LINK) -shared -Wl,-soname,$(SONAME) -Wl,-z,defs -Wl,--strip-debug -o $@ $^ \
	    $(COMMON_LIBRARIES)

# This file's name changes with the choice of MPI, which then rebuilds what depends on it.
$(call objects,$(wildcard src/comm/*.c)): $(BUILD)/mpi-is-$(MPI)
$(BUILD)/mpi-is-$(MPI):
	@mkdir -p $(@D) && rm -f $(BUILD)/mpi-is-* && touch $@

$(BUILD)/src/formats/onnx.o: $(BUILD)/onnx.pb-c.o
$(BUILD)/onnx.pb-c.o: src/formats/onnx.proto | prerequisites
	@echo "compile $<"
	@mkdir -p $(@D) && protoc-c --proto_path=$(<D) --c_out=$(@D) $< && $(COMPILE) -w -c -o $@ $(@:.o=.c)

$(BUILD)/tests/%.o: LANGUAGE += -iquote tests
$(BUILD)/%.o: %.c Makefile | prerequisites
	@echo "compile $<"
	@mkdir -p $(@D) && $(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/embedded.o: Makefile tools/embed.sh src/base/embedded.h $(EMBEDDED)
	@echo "embed the kernels"
	@tools/embed.sh $(EMBEDDED) >$(BUILD)/embedded.c && $(COMPILE) -c -o $@ $(BUILD)/embedded.c

$(BUILD)/threefry.h: tools/flatten-threefry.sh | prerequisites
	@mkdir -p $(@D) && tools/flatten-threefry.sh $(CC) $(CPPFLAGS) >$@

include packaging/install.mk

-include $(patsubst %.o,%.d,$(COMMAND_OBJECTS) $(LIBRARY_OBJECTS) $(TEST_OBJECTS) $(call objects,tests/fuzz/target.c tools/reference.c src/comm/single.c))
