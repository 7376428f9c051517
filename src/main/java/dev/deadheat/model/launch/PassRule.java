package dev.deadheat.model.launch;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * When a test that exits has passed. The patterns are CMake's regular expressions.
 *
 * @param isInverted CTest's WILL_FAIL
 * @param required if there are any, the output must match one, and the status does not count
 */
public record PassRule(
    boolean isInverted,
    @Nullable Integer skipStatus,
    List<String> required,
    List<String> forbidden,
    List<String> skipping) {
  public static final PassRule PLAIN = new PassRule(false, null, List.of(), List.of(), List.of());

  /** Stands for a status of 0 where the test has failed all the same. No process can give it. */
  public static final int FAILED_WITH_ZERO = 256;
}
