package dev.deadheat.runner.ptrace;

import dev.deadheat.model.BadInputException;
import dev.deadheat.os.Libc;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.ArrayList;
import java.util.List;

/**
 * Starts a program that is traced from its first instruction. A {@link Process} will not do,
 * because the JVM's reaper would take the tracee's stops for its end.
 */
final class Spawn {
  /** Waits until it is traced. If Deadheat dies before that, the pipe closes and so it ends. */
  private static final String GATE = "read _ <&3 && cd -- \"$0\" && exec \"$@\" 3<&-";

  private static final int GATE_DESCRIPTOR = 3;
  private static final int O_CLOEXEC = 0x80000;
  private static final int O_RDONLY = 0;
  private static final int O_WRONLY_APPEND = 0x401;
  private static final int POSIX_SPAWN_SETSIGMASK = 8;
  private static final int ADDR_NO_RANDOMIZE = 0x40000;

  /** More than glibc's attributes and file actions take. */
  private static final int OPAQUE_BYTES = 512;

  private Spawn() {}

  /** Later children of this thread get the same addresses in every run. */
  static void withoutRandomAddresses(Ptrace ptrace) {
    ptrace.libc().call("personality", ADDR_NO_RANDOMIZE);
  }

  /** Takes the command, directory, environment and three files from the builder. */
  static int traced(Ptrace ptrace, ProcessBuilder builder) {
    Libc libc = ptrace.libc();
    try (Arena arena = Arena.ofConfined()) {
      MemorySegment pipe = arena.allocate(ValueLayout.JAVA_INT, 2);
      if (libc.call("pipe2", pipe.address(), O_CLOEXEC) != 0) {
        throw new BadInputException("cannot open a pipe. Raise the limit on files (ulimit -n).");
      }
      int readEnd = pipe.getAtIndex(ValueLayout.JAVA_INT, 0);
      int writeEnd = pipe.getAtIndex(ValueLayout.JAVA_INT, 1);
      try {
        int pid = start(libc, arena, builder, readEnd);
        if (!ptrace.seize(pid)) {
          ptrace.kill(pid);
          libc.call("waitpid", pid, 0, 0);
          throw new BadInputException(
              "ptrace is forbidden here. In a container, allow it (docker run"
                  + " --cap-add=SYS_PTRACE); under Yama, set kernel.yama.ptrace_scope to 0 or 1;"
                  + " and do not run Deadheat under strace -f. Replay without --native needs no"
                  + " ptrace.");
        }
        libc.call("write", writeEnd, arena.allocateFrom("\n").address(), 1);
        return pid;
      } finally {
        libc.call("close", readEnd);
        libc.call("close", writeEnd);
      }
    }
  }

  private static int start(Libc libc, Arena arena, ProcessBuilder builder, int gate) {
    long actions = arena.allocate(OPAQUE_BYTES, Long.BYTES).address();
    libc.call("posix_spawn_file_actions_init", actions);
    libc.call("posix_spawn_file_actions_adddup2", actions, gate, GATE_DESCRIPTOR);
    List<ProcessBuilder.Redirect> files =
        List.of(builder.redirectInput(), builder.redirectOutput(), builder.redirectError());
    for (int descriptor = 0; descriptor < files.size(); descriptor++) {
      long path = arena.allocateFrom(files.get(descriptor).file().getPath()).address();
      int flags = descriptor == 0 ? O_RDONLY : O_WRONLY_APPEND;
      libc.call("posix_spawn_file_actions_addopen", actions, descriptor, path, flags, 0);
    }
    libc.call("posix_spawn_file_actions_addclosefrom_np", actions, GATE_DESCRIPTOR + 1);

    // The JVM's threads block some signals, and a child would inherit that.
    long attributes = arena.allocate(OPAQUE_BYTES, Long.BYTES).address();
    libc.call("posix_spawnattr_init", attributes);
    libc.call("posix_spawnattr_setflags", attributes, POSIX_SPAWN_SETSIGMASK);

    List<String> words =
        new ArrayList<>(List.of("/bin/sh", "-c", GATE, builder.directory().getPath()));
    words.addAll(builder.command());
    List<String> variables = new ArrayList<>();
    builder.environment().forEach((name, value) -> variables.add(name + "=" + value));
    MemorySegment pid = arena.allocate(ValueLayout.JAVA_INT);
    int error =
        libc.call(
            "posix_spawn",
            pid.address(),
            arena.allocateFrom(words.getFirst()).address(),
            actions,
            attributes,
            strings(arena, words),
            strings(arena, variables));
    libc.call("posix_spawn_file_actions_destroy", actions);
    if (error != 0) {
      throw new BadInputException(
          "cannot start %s (error %d). Check its input file, and the limit on processes."
              .formatted(builder.command().getFirst(), error));
    }
    return pid.get(ValueLayout.JAVA_INT, 0);
  }

  private static long strings(Arena arena, List<String> texts) {
    MemorySegment array = arena.allocate(ValueLayout.JAVA_LONG, texts.size() + 1);
    for (int index = 0; index < texts.size(); index++) {
      array.setAtIndex(
          ValueLayout.JAVA_LONG, index, arena.allocateFrom(texts.get(index)).address());
    }
    return array.address();
  }
}
