// The agent tells the plugin where a run begins and ends, with an instruction that does nothing:
// nopl MARKER(%rax), with MARKER in rax too.
#pragma once

#define MARKER_BEGIN 0x44480001
#define MARKER_MAY_END 0x44480003 // the plugin clears rax if the run is to go on a little
#define MARKER_END 0x44480002
