AM_CPPFLAGS = -I$(top_srcdir) -include config.h -D_GNU_SOURCE \
	-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_68 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_68 \
	$(GLIB_CFLAGS) $(JANSSON_CFLAGS) $(LUA_CFLAGS) $(CUDA_CPPFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra -Wshadow $(WERROR_CFLAGS) $(SANITIZER_CFLAGS)
LDADD = libalignsweep.a $(GLIB_LIBS) $(JANSSON_LIBS) $(LUA_LIBS)

EXTRA_DIST = configure.real LICENSE
CLEANFILES =

# ---- The program: the library holds all the logic, so that tests link the same code

bin_PROGRAMS = alignsweep
alignsweep_SOURCES = runner/main.c

noinst_LIBRARIES = libalignsweep.a
libalignsweep_a_SOURCES = \
	base/embedded.h base/error.c base/error.h base/json.c base/json.h \
	base/process.c base/process.h \
	runner/cli/command.h runner/cli/options.c runner/cli/options.h \
	runner/compile/cache.c runner/compile/cache.h \
	runner/compile/toolkit.c runner/compile/toolkit.h \
	runner/report/blocks.c runner/report/blocks.h runner/report/markdown.c \
	runner/report/progress.c runner/report/progress.h runner/report/terminal.c

# ---- Files built into the program

EMBEDDED =
nodist_libalignsweep_a_SOURCES = embedded.c
embedded.c: $(EMBEDDED) scripts/embed Makefile
	$(AM_V_GEN)$(SHELL) $(srcdir)/scripts/embed $(srcdir) $(EMBEDDED) >$@.tmp && mv $@.tmp $@
EXTRA_DIST += $(EMBEDDED) scripts/embed
CLEANFILES += embedded.c

# ---- Tests

check_PROGRAMS =
check_LIBRARIES = tests/libsupport.a
tests_libsupport_a_SOURCES = tests/support/support.c tests/support/support.h
TEST_LDADD = tests/libsupport.a $(LDADD) $(CHECK_LIBS)
TESTS =
AM_TESTS_ENVIRONMENT = export TEST_SRCDIR='$(abs_top_srcdir)' TEST_BUILDDIR='$(abs_top_builddir)' \
	PATH="$(CUDA_ROOT)/bin:$$PATH:$(CUDA_TOOLS_DIR)";

include runner/inspect/inspect.am
include runner/report/html/html.am
include tests/header/header.am
include tests/install.am
