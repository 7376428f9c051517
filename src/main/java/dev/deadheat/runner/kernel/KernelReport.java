package dev.deadheat.runner.kernel;

import dev.deadheat.binary.elf.ElfFile;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Something that the kernel printed about its own failure.
 *
 * @param headline the same in each run with this failure: it has no address and no process number
 * @param frames innermost first, without the kernel's guesses and its reporting code
 * @param text as printed, without the time stamps
 */
public record KernelReport(Kind kind, String headline, List<StackEntry> frames, String text) {
  public enum Kind {
    /** A fault in kernel code. */
    OOPS,
    BUG,
    WARNING,
    USE_AFTER_FREE,
    DOUBLE_FREE,
    OUT_OF_BOUNDS,
    /** A damaged list or slab. */
    CORRUPTION,
    HUNG_TASK,
    /** An RCU stall or a lockup, which holding a CPU also causes. */
    STALL,
    PANIC
  }

  /**
   * A place as the kernel prints it: {@code symbol+offset/size [module]}.
   *
   * @param module null in the kernel itself
   */
  public record StackEntry(
      String symbol, long offset, long size, @Nullable String module, boolean isReturnAddress) {
    /**
     * Its address in the file of its module; for a return address, one inside the call. Static
     * functions of one name are told apart by their size.
     */
    public Optional<Long> addressIn(ElfFile file) {
      return file.functions().stream()
          .filter(function -> function.name().equals(symbol))
          .min(Comparator.comparingLong(function -> Math.abs(function.size() - size)))
          .map(function -> function.address() + offset - (isReturnAddress ? 1 : 0));
    }
  }
}
