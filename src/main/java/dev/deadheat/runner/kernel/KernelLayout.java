package dev.deadheat.runner.kernel;

import dev.deadheat.binary.kernel.KernelImage;
import dev.deadheat.model.BadInputException;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a kernel keeps what the plugin reads: its {@code kernel_layout}. */
record KernelLayout(
    long pageTable, long perCpuOffsets, long currentTask, long preemptCount, long cacheOfSlab) {
  private static final Pattern VERSION = Pattern.compile("(\\d+)\\.(\\d+).*");

  /**
   * Looks it up.
   *
   * @throws BadInputException if the kernel has no names for its variables
   */
  static KernelLayout of(KernelImage kernel) {
    // From 6.2 to 6.14 the two busiest per-CPU variables are fields of one.
    OptionalLong hot = kernel.address("pcpu_hot");
    Matcher version = VERSION.matcher(kernel.release());
    boolean hasCacheFirst =
        version.matches()
            && 100 * Integer.parseInt(version.group(1)) + Integer.parseInt(version.group(2)) >= 602;
    return new KernelLayout(
        variable(kernel, "init_top_pgt"),
        variable(kernel, "__per_cpu_offset"),
        hot.isPresent() ? hot.getAsLong() : variable(kernel, "current_task"),
        hot.isPresent() ? hot.getAsLong() + Long.BYTES : variable(kernel, "__preempt_count"),
        hasCacheFirst ? 8 : 24);
  }

  private static long variable(KernelImage kernel, String name) {
    return kernel
        .address(name)
        .orElseThrow(
            () ->
                new BadInputException(
                    "%s has no variable %s. Deadheat needs Linux 5.10 or later with CONFIG_SMP, and either CONFIG_KALLSYMS_ALL or the vmlinux."
                        .formatted(kernel.path(), name)));
  }
}
