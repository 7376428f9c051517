package dev.deadheat.runner.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.probe.Probe.Processes;
import java.io.IOException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;

/**
 * The memory that a run's processes share: {@code struct processes}. The probe follows children
 * only if it is there.
 */
public final class ProcessRecord {
  /** What becomes of a child that is about to die. */
  public enum Fate {
    ENDS_RUN(Probe.DEATH_ENDS_RUN),
    DIES(Probe.DEATH_HAPPENS),
    /** It exits with 0 instead. */
    IS_SPARED(Probe.DEATH_IS_SPARED);

    private final int code;

    Fate(int code) {
      this.code = code;
    }
  }

  private final ByteBuffer memory;

  public ProcessRecord(Path file, boolean isScript, boolean isPrebuilt, boolean patchesOnRequest)
      throws IOException {
    memory = SharedMemory.map(file, Processes.SIZEOF);
    memory
        .putLong(Processes.IS_SCRIPT, isScript ? 1 : 0)
        .putLong(Processes.IS_PREBUILT, isPrebuilt ? 1 : 0)
        .putLong(Processes.PATCHES_ON_REQUEST, patchesOnRequest ? 1 : 0);
  }

  /** Programs of these names are not under control. */
  public void listTools(List<String> testRunners, List<String> compilers) {
    memory.put(Processes.TEST_RUNNERS, String.join("\0", testRunners).getBytes(UTF_8));
    memory.put(Processes.COMPILERS, String.join("\0", compilers).getBytes(UTF_8));
  }

  /** If so, its failure is in the ring, and it waits for its fate. */
  public boolean isChildDying() {
    boolean isAsked = memory.getInt(Processes.DEATH) == Probe.DEATH_ASKED;
    VarHandle.acquireFence();
    return isAsked;
  }

  public void decide(Fate fate) {
    memory.putInt(Processes.DEATH, fate.code);
  }

  public long switchesPlayed() {
    return memory.getLong(Processes.RUN_PLAYED);
  }
}
