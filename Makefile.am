AM_CPPFLAGS = -I$(top_srcdir) -include config.h -D_GNU_SOURCE \
	-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68 \
	$(GLIB_CFLAGS) $(JANSSON_CFLAGS) $(LUA_CFLAGS) $(CUDA_CPPFLAGS) \
	-idirafter $(top_srcdir)/runner/gpu/for-cupti
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow $(WERROR_CFLAGS) $(SANITIZER_CFLAGS)
ARFLAGS = cr
LDADD = libalignsweep.a $(GLIB_LIBS) $(JANSSON_LIBS) $(LUA_LIBS)

EXTRA_DIST = configure.real LICENSE runner/gpu/for-cupti/string
CLEANFILES =

# ---- The program: the library holds all the logic, so that tests link the same code

bin_PROGRAMS = alignsweep
alignsweep_SOURCES = runner/main.c

noinst_LIBRARIES = libalignsweep.a
libalignsweep_a_SOURCES = \
	base/embedded.h \
	base/error.c base/error.h \
	base/json.c base/json.h \
	base/library.c base/library.h \
	base/mapped_file.c base/mapped_file.h \
	base/pool.c base/pool.h \
	base/process.c base/process.h \
	base/scratch.c base/scratch.h \
	base/text_file.c base/text_file.h \
	base/widths.c base/widths.h \
	gen/catalog.c gen/catalog.h \
	gen/emit.c gen/emit.h \
	gen/lua_json.c gen/lua_json.h \
	gen/script.c gen/script.h \
	gen/selection.c gen/selection.h \
	gen/template_files.c gen/template_files.h \
	gen/variant.c gen/variant.h \
	runner/cli/command.h \
	runner/cli/complete.c runner/cli/complete.h \
	runner/cli/diff.c \
	runner/cli/gen.c \
	runner/cli/header.c \
	runner/cli/inspect.c \
	runner/cli/internal.c \
	runner/cli/list.c \
	runner/cli/new.c \
	runner/cli/options.c runner/cli/options.h \
	runner/cli/report.c \
	runner/cli/request.c runner/cli/request.h \
	runner/cli/run.c \
	runner/cli/show.c \
	runner/compile/batch.c runner/compile/batch.h \
	runner/compile/cache.c runner/compile/cache.h \
	runner/compile/compiler.c runner/compile/compiler.h \
	runner/compile/depends.c runner/compile/depends.h \
	runner/compile/header_folder.c runner/compile/header_folder.h \
	runner/compile/includes.c runner/compile/includes.h \
	runner/compile/instance.c runner/compile/instance.h \
	runner/compile/macros.c runner/compile/macros.h \
	runner/compile/nvcc_plan.c runner/compile/nvcc_plan.h \
	runner/compile/nvcc_steps.c runner/compile/nvcc_steps.h \
	runner/compile/nvrtc.c runner/compile/nvrtc.h \
	runner/compile/signature.c runner/compile/signature.h \
	runner/compile/source_file.c runner/compile/source_file.h \
	runner/compile/store.c runner/compile/store.h \
	runner/compile/toolkit.c runner/compile/toolkit.h \
	runner/compile/unit.h \
	runner/compile/user_files.c runner/compile/user_files.h \
	runner/compile/versions.c runner/compile/versions.h \
	runner/gpu/arena.c runner/gpu/arena.h \
	runner/gpu/ceiling.c runner/gpu/ceiling.h \
	runner/gpu/channel.c runner/gpu/channel.h \
	runner/gpu/compare.c runner/gpu/compare.h \
	runner/gpu/counters.c runner/gpu/counters.h \
	runner/gpu/device.c runner/gpu/device.h \
	runner/gpu/driver.c runner/gpu/driver.h \
	runner/gpu/job.c runner/gpu/job.h \
	runner/gpu/launch.c runner/gpu/launch.h \
	runner/gpu/measure.c runner/gpu/measure.h \
	runner/gpu/serve.c runner/gpu/serve.h \
	runner/gpu/timing.c runner/gpu/timing.h \
	runner/gpu/trial.h \
	runner/gpu/verify.c runner/gpu/verify.h \
	runner/gpu/worker.c runner/gpu/worker.h \
	runner/sweep/counting.c runner/sweep/counting.h \
	runner/sweep/outcome.c runner/sweep/outcome.h \
	runner/sweep/plan.c runner/sweep/plan.h \
	runner/sweep/record.c runner/sweep/record.h \
	runner/sweep/sweep.c runner/sweep/sweep.h

# ---- Files built into the program

EMBEDDED = \
	templates/host/comparison.lua templates/host/launch.lua templates/host/numbers.lua \
	templates/host/own.lua templates/host/problems.lua templates/host/signature.lua \
	templates/host/sizes.lua templates/host/steps.lua templates/host/usage.lua \
	templates/lib/checker.lua templates/lib/elementwise.lua templates/lib/figures.lua \
	templates/lib/host.lua templates/lib/job.lua templates/lib/lowering.lua \
	templates/lib/page.lua templates/lib/repeatable.lua templates/lib/schema.lua \
	templates/lib/sweep.lua
nodist_libalignsweep_a_SOURCES = embedded.c
embedded.c: $(EMBEDDED) scripts/embed Makefile
	$(AM_V_GEN)$(SHELL) $(srcdir)/scripts/embed $(srcdir) $(EMBEDDED) >$@.tmp && mv $@.tmp $@
EXTRA_DIST += $(EMBEDDED) scripts/embed
CLEANFILES += embedded.c

# ---- The default sweep's kernels, for reading; git holds the puzzle's

all-local: generated/matrix/.stamp
generated/matrix/.stamp: alignsweep$(EXEEXT)
	$(AM_V_GEN)./alignsweep gen matrix --out generated && touch $@
clean-local:
	rm -rf generated/matrix tests/bin/gen-*
EXTRA_DIST += generated/puzzle

# ---- Tests

check_PROGRAMS =
check_LIBRARIES = tests/libsupport.a
tests_libsupport_a_SOURCES = tests/support/support.c tests/support/support.h \
	tests/support/own_studies.c tests/support/own_studies.h tests/support/sweeps.c tests/support/sweeps.h
TEST_LDADD = tests/libsupport.a $(LDADD) $(CHECK_LIBS)
TESTS =
AM_TESTS_ENVIRONMENT = export TEST_SRCDIR='$(abs_top_srcdir)' TEST_BUILDDIR='$(abs_top_builddir)' \
	HEADER_LARGE_TESTS='$(HEADER_LARGE_TESTS)' PATH="$(CUDA_ROOT)/bin:$$PATH:$(CUDA_TOOLS_DIR)";

SWEEP_TESTS = \
	tests/bin/answers tests/bin/command_line tests/bin/compiling tests/bin/kernels_on_cpu \
	tests/bin/on_fake_gpu tests/bin/on_gpu tests/bin/own_kernels tests/bin/saved_results tests/bin/templates
check_PROGRAMS += $(SWEEP_TESTS)
TESTS += $(SWEEP_TESTS)
tests_bin_answers_SOURCES = tests/answers.c
tests_bin_answers_LDADD = $(TEST_LDADD)
tests_bin_command_line_SOURCES = tests/command_line.c
tests_bin_command_line_LDADD = $(TEST_LDADD)
tests_bin_compiling_SOURCES = tests/compiling.c
tests_bin_compiling_LDADD = $(TEST_LDADD)
tests_bin_kernels_on_cpu_SOURCES = tests/kernels_on_cpu.c
tests_bin_kernels_on_cpu_LDADD = $(TEST_LDADD)
tests_bin_on_fake_gpu_SOURCES = tests/on_fake_gpu.c
tests_bin_on_fake_gpu_LDADD = $(TEST_LDADD)
tests_bin_on_gpu_SOURCES = tests/on_gpu.c
tests_bin_on_gpu_LDADD = $(TEST_LDADD)
tests_bin_own_kernels_SOURCES = tests/own_kernels.c
tests_bin_own_kernels_LDADD = $(TEST_LDADD)
tests_bin_saved_results_SOURCES = tests/saved_results.c
tests_bin_saved_results_LDADD = $(TEST_LDADD)
tests_bin_templates_SOURCES = tests/templates.c
tests_bin_templates_LDADD = $(TEST_LDADD)
EXTRA_DIST += examples/h100 examples/own examples/templates tests/data

# The generated kernels as host code: all of them under the sanitizers, and a few for the test
# double of the driver to run.
KERNEL_SANITIZERS = -fsanitize=address,undefined -fno-sanitize-recover=all
tests_bin_kernels_on_cpu_CFLAGS = $(AM_CFLAGS) $(KERNEL_SANITIZERS)
check_PROGRAMS += tests/bin/fake/libcuda.so.1
tests_bin_fake_libcuda_so_1_SOURCES = tests/fake_driver/libcuda.c
tests_bin_fake_libcuda_so_1_CFLAGS = $(AM_CFLAGS) -fPIC
tests_bin_fake_libcuda_so_1_LDFLAGS = -shared
tests_bin_fake_libcuda_so_1_LDADD =

check_DATA = tests/bin/kernels.so tests/bin/kernels-sanitized.so
CPU_KERNEL_TOOLS = tests/support/cpu_cuda.h tests/support/cpu_own_kernels.h tests/support/join-kernels
GEN_FOR_CPU = ./alignsweep gen --checks --out tests/bin/gen-$(@F)
BUILD_FOR_CPU = $(srcdir)/tests/support/join-kernels tests/bin/gen-$(@F) | $(CXX) -x c++ - -o $@ \
	-std=c++17 -shared -fPIC -fno-strict-aliasing -w -I$(srcdir) $(CUDA_CPPFLAGS)
tests/bin/kernels-sanitized.so: alignsweep$(EXEEXT) $(CPU_KERNEL_TOOLS)
	$(AM_V_GEN)rm -rf tests/bin/gen-$(@F) && \
	$(GEN_FOR_CPU) all --templates $(srcdir)/examples/templates && \
	$(BUILD_FOR_CPU) $(KERNEL_SANITIZERS)
tests/bin/kernels.so: alignsweep$(EXEEXT) $(CPU_KERNEL_TOOLS) tests/data/own/kernels.cu
	$(AM_V_GEN)rm -rf tests/bin/gen-$(@F) && \
	$(GEN_FOR_CPU) planted --templates $(srcdir)/tests/data/planted && \
	$(GEN_FOR_CPU) puzzle matrix overclaim saxpy --dtype f32,c64 \
		--templates $(srcdir)/examples/templates && \
	$(GEN_FOR_CPU) $(srcdir)/tests/data/own/*.lua && \
	$(GEN_FOR_CPU) --templates $(srcdir)/tests/data/many_scalars many_scalars && \
	$(BUILD_FOR_CPU) -O1 -include tests/support/cpu_own_kernels.h \
		-fsanitize=alignment -fsanitize-undefined-trap-on-error
EXTRA_DIST += $(CPU_KERNEL_TOOLS)
CLEANFILES += $(check_DATA)

# ---- Benchmarks

EXTRA_DIST += \
	bench/against-kernel-tuner bench/against-nvcc bench/commands bench/common.sh \
	bench/kernel_tuner_matrix.py bench/on-gpu

# ---- Parts with rules of their own

include docs/docs.am
include runner/diff/diff.am
include runner/inspect/checks/checks.am
include runner/inspect/html/html.am
include runner/inspect/input/input.am
include runner/inspect/inspect.am
include runner/lowering/lowering.am
include runner/report/report.am
include runner/report/html/html.am
include runner/starter/starter.am
include templates/templates.am
include tests/header/header.am
include tests/install.am
