package dev.deadheat.model.launch;

import dev.deadheat.model.plan.ThreadName;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The kernel under test, for which the program is only a workload.
 *
 * @param patterns of the names of built-in functions to trace
 * @param disk the filesystem of the scratch disk; null for none
 */
public record Guest(Path kernel, List<String> patterns, @Nullable String disk) {
  /** Any of the kernel's own threads: which of them does a piece of work varies from run to run. */
  public static final ThreadName KERNEL_THREAD = new ThreadName("kernel");

  public static final ThreadName INTERRUPT = new ThreadName("interrupt");

  /** Stands for a pattern that takes all code from memory management on: mm, fs, drivers, net. */
  public static final String ALL_BUT_THE_CORE = "";
}
