// Build tools, which a command may start on the way to its tests. They are never under control.
#pragma once

enum tool {
    TOOL_NONE,
    TOOL_TEST_RUNNER, // what it starts may be a test
    TOOL_COMPILER,    // nothing that it starts is one
};

void tools_note_arguments(char **arguments);

// By the names that Deadheat has listed. A program that was built with the wrappers is none.
enum tool tool_of_process(void);
