package dev.deadheat.os;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The guards of Deadheat's own signals. No test here sends one through them. */
@Timeout(60)
class KillTest {
  private static final Path PROBE = Shell.HOME.resolve("probe");

  @TempDir Path folder;

  @Test
  void onlyTheIdOfOneOtherProcessReachesTheSender() {
    List<Integer> sent = new ArrayList<>();
    // The two long ones are -1 and 0 as ints.
    LongStream.of(
            0,
            -1,
            -4711,
            1,
            0xFFFF_FFFFL,
            1L << 32,
            ProcessHandle.current().pid(),
            Integer.MAX_VALUE)
        .forEach(id -> Kill.byId(id, sent::add));
    assertThat(sent).containsExactly(Integer.MAX_VALUE);
  }

  /** Linux gives no process an id as high as the last. */
  @Test
  void theWatchdogPassesOnOnlyTheIdOfOneProcess() {
    String entries =
        Stream.of("0", "-1", "-4711", "1", "01", "4294967295", "%1", "7 -1", "999999999")
            .map(id -> "+" + id + "\0")
            .collect(Collectors.joining());
    String script = "enable -n kill; kill() { echo \"$*\"; }\n" + CleanupWatchdog.SCRIPT;
    assertThat(Shell.in(folder).stdin(entries).run("bash", "-pc", script).out())
        .isEqualTo("-KILL 999999999\n");
  }

  @Test
  void theProbePassesOnOnlyTheIdOfOneProcessOrGroup() {
    Shell shell = Shell.in(folder);
    shell.write(
        "guard.c",
        """
        #include "base/sys.h"
        #include <stdio.h>
        #undef SYS
        #define SYS(call, first, second, ...) printf(#call " %ld %ld\\n", (long)(first), (long)(second))
        #include "base/kill.h"
        int main(void) {
            int64_t ids[] = {0, -1, -7, 0xFFFFFFFF, 1L << 32, 1, 7};
            for (int i = 0; i < 7; i++) {
                kill_process(ids[i], 0);
                kill_group(ids[i], 0);
                kill_task(ids[i], 8, 0);
                kill_task(9, ids[i], 0);
            }
        }
        """);
    shell.run("gcc", "-I", PROBE, "guard.c", "-o", "guard").expect(0);
    assertThat(shell.run(folder.resolve("guard")).expect(0).out().lines())
        .containsExactly(
            "SYS_kill 1 0",
            "SYS_tgkill 1 8",
            "SYS_tgkill 9 1",
            "SYS_kill 7 0",
            "SYS_kill -7 0",
            "SYS_tgkill 7 8",
            "SYS_tgkill 9 7");
  }

  @Test
  void theProbeKillsNowhereElse() {
    assertThat(Shell.in(PROBE).run("grep", "-rlE", "SYS\\(SYS_t?g?kill", ".").out())
        .isEqualTo("./base/kill.h\n");
  }

  @Test
  void aSessionCountsOnlyIfItsLeaderDescendsFromTheStartedProcess() throws Exception {
    Process wrapper = startSession("setsid", "--fork", "--wait", "cat");
    Process stranger = startSession("setsid", "cat");
    Path shared = folder.resolve("deadheat-mapped-by-none");
    try {
      ProcessHandle server = wrapper.children().findFirst().orElseThrow();
      assertThat(new Orphans(wrapper.toHandle(), server.pid(), shared).find())
          .containsExactly(server);
      for (long claimed : new long[] {stranger.pid(), 1, 0, -1, server.pid() + (1L << 32)}) {
        assertThat(new Orphans(wrapper.toHandle(), claimed, shared).find()).isEmpty();
      }
    } finally {
      wrapper.getOutputStream().close();
      stranger.getOutputStream().close();
    }
  }

  @Test
  void aProcessThatHasLeftTheSessionIsKnownByWhatItMaps() throws Exception {
    Path shared =
        Files.createDirectory(folder.resolve("deadheat-" + ProcessHandle.current().pid()));
    Path copy =
        Files.copy(Path.of("/bin/cat"), shared.resolve("cat"), StandardCopyOption.COPY_ATTRIBUTES);
    Process daemon = startSession("setsid", copy.toString());
    try {
      assertThat(new Orphans(daemon.toHandle(), 0, shared).find())
          .containsExactly(daemon.toHandle());
    } finally {
      daemon.getOutputStream().close();
    }
  }

  /** Returns once its cat echoes. That ends with its input. */
  private static Process startSession(String... command) throws IOException {
    Process process = new ProcessBuilder(command).start();
    process.getOutputStream().write('\n');
    process.getOutputStream().flush();
    assertThat(process.getInputStream().read()).isEqualTo('\n');
    return process;
  }
}
