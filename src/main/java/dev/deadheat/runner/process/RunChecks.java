package dev.deadheat.runner.process;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Shortage;
import dev.deadheat.model.run.RewritingFault;
import dev.deadheat.os.Scratch;
import dev.deadheat.runner.protocol.Channel;
import java.nio.file.Path;
import java.util.List;

/** Throws when a run went wrong for a reason that must not be taken for the program's failure. */
record RunChecks(Channel channel, Path shared, Path scratch, Path workingDirectory) {
  private static final List<String> LIMITS =
      List.of(
          "the program has more than 4,096 threads at once, or 16 million in all, which is"
              + " Deadheat's limit. Run it with fewer.",
          "the program loads more than 1,024 libraries, which is Deadheat's limit. Load fewer.",
          "the heap guard cannot reserve its address space. Lift the limit (ulimit -v unlimited),"
              + " and see that vm.overcommit_memory is not 2.",
          "the rewritten code cannot be mapped near its module. Patch fewer modules with --module,"
              + " and see that the cache folder is not mounted noexec.");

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
    long limit = channel.count(Channel.Count.LIMIT);
    if (limit == LIMITS.size() + 1) {
      throw new RewritingFault("the program jumped to old code that has no copy");
    }
    if (limit == LIMITS.size() + 2) {
      throw new IllegalStateException("an invariant of the probe does not hold");
    }
    if (limit > 0 && limit <= LIMITS.size()) {
      throw new BadInputException(LIMITS.get((int) limit - 1));
    }
  }
}
