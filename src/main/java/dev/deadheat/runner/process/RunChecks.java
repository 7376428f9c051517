package dev.deadheat.runner.process;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Shortage;
import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.RewritingFault;
import dev.deadheat.os.Scratch;
import dev.deadheat.runner.protocol.Channel;
import java.nio.file.Path;

/** Throws when a run went wrong for a reason that must not be taken for the program's failure. */
record RunChecks(Channel channel, Path shared, Path scratch, Path workingDirectory) {
  /** A program that cannot write fails through no fault of its own. Its output is a file, too. */
  void checkRoom() {
    if (Scratch.hasLessRoom(shared, 1)) {
      throw Shortage.SHARED_MEMORY.refusal();
    }
    if (Scratch.hasLessRoom(scratch, 1) || Scratch.hasLessRoom(workingDirectory, 1)) {
      throw Shortage.DISK.refusal();
    }
  }

  void checkIntact() {
    if (channel.isDamaged()) {
      throw new BadInputException(
          "the program wrote over the memory that it shares with Deadheat, so that run shows"
              + " nothing. Look for a wild pointer, for instance with -fsanitize=address.");
    }
  }

  void checkLimits() {
    switch ((int) channel.count(Probe.Tally.LIMIT)) {
      case Probe.LIMIT_THREADS ->
          throw new BadInputException(
              "the program has more than 4,096 threads at once, or 16 million in all, which is"
                  + " Deadheat's limit. Run it with fewer.");
      case Probe.LIMIT_MODULES ->
          throw new BadInputException(
              "the program loads more than 1,024 libraries, which is Deadheat's limit. Load"
                  + " fewer.");
      case Probe.LIMIT_ADDRESS_SPACE ->
          throw new BadInputException(
              "the heap guard cannot reserve its address space. Lift the limit (ulimit -v"
                  + " unlimited), and see that vm.overcommit_memory is not 2.");
      case Probe.LIMIT_ROOM_FOR_COPY ->
          throw new BadInputException(
              "the rewritten code cannot be mapped near its module. Patch fewer modules with"
                  + " --module, and see that the cache folder is not mounted noexec.");
      case Probe.LIMIT_REWRITING ->
          throw new RewritingFault("the program jumped to old code that has no copy");
      case Probe.LIMIT_INVARIANT ->
          throw new IllegalStateException("an invariant of the probe does not hold");
      default -> {}
    }
  }
}
