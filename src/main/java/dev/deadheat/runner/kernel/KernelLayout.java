package dev.deadheat.runner.kernel;

import dev.deadheat.binary.kernel.KernelImage;
import dev.deadheat.model.BadInputException;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a kernel keeps what the plugin reads: its {@code kernel_layout}. */
record KernelLayout(
    long pageTable,
    long perCpuOffsets,
    long currentTask,
    long preemptCount,
    long cacheOfCaches,
    long jiffies) {
  private static final int OLDEST = 404;
  private static final String ALL_SYMBOLS = "CONFIG_KALLSYMS_ALL, or name its vmlinux";
  private static final Pattern VERSION = Pattern.compile("(\\d+)\\.(\\d+).*");

  /**
   * Looks it up.
   *
   * @throws BadInputException if the kernel is too old, or has no names for its variables
   */
  static KernelLayout of(KernelImage kernel) {
    Matcher version = VERSION.matcher(kernel.release());
    if (version.matches()
        && 100 * Integer.parseInt(version.group(1)) + Integer.parseInt(version.group(2)) < OLDEST) {
      throw new BadInputException(
          "%s is Linux %s, and Deadheat takes 4.4 and later. Build the faulty code into such a kernel."
              .formatted(kernel.path(), kernel.release()));
    }
    long jiffies = variable(kernel, "jiffies_64", ALL_SYMBOLS);
    // From 6.2 to 6.14 the two busiest per-CPU variables are fields of one.
    OptionalLong hot = kernel.address("pcpu_hot");
    return new KernelLayout(
        kernel
            .address("init_level4_pgt")
            .orElseGet(() -> variable(kernel, "init_top_pgt", ALL_SYMBOLS)),
        variable(kernel, "__per_cpu_offset", "CONFIG_SMP"),
        hot.isPresent() ? hot.getAsLong() : variable(kernel, "current_task", ALL_SYMBOLS),
        hot.isPresent()
            ? hot.getAsLong() + Long.BYTES
            : variable(kernel, "__preempt_count", ALL_SYMBOLS),
        kernel.address("kmem_cache").orElse(0),
        jiffies);
  }

  private static long variable(KernelImage kernel, String name, String option) {
    return kernel
        .address(name)
        .orElseThrow(
            () ->
                new BadInputException(
                    "%s has no variable %s. Build it with %s."
                        .formatted(kernel.path(), name, option)));
  }
}
