#include "ipc/tools.h"

#include "base/dynamic.h"
#include "base/real.h"
#include "ipc/processes.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>

static const char *first_argument;

void tools_note_arguments(char **arguments) { first_argument = arguments[0] ? arguments[1] : NULL; }

static bool is_listed(const char *name, const char *patterns) {
    for (; *patterns; patterns += REAL(strlen)(patterns) + 1)
        if (fnmatch(patterns, name, 0) == 0) return true;
    return false;
}

// Meson is a script.
static const char *own_name(void) {
    const char *name = program_invocation_short_name;
    if (!first_argument || fnmatch("python*", name, 0) != 0) return name;
    name = first_argument;
    for (const char *at = name; *at; at++)
        if (*at == '/') name = at + 1;
    return name;
}

static int needs_probe(struct dl_phdr_info *module, UNUSED size_t size, UNUSED void *unused) {
    return dynamic_needs_probe(module);
}

enum tool tool_of_process(void) {
    if (dl_iterate_phdr(needs_probe, NULL)) return TOOL_NONE;
    if (is_listed(own_name(), processes->test_runners)) return TOOL_TEST_RUNNER;
    return is_listed(own_name(), processes->compilers) ? TOOL_COMPILER : TOOL_NONE;
}
