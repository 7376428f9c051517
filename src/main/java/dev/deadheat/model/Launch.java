package dev.deadheat.model;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How the program is started.
 *
 * @param input the file that each run gets as standard input; null for none
 * @param reset a shell command that runs before each run
 * @param modules those to patch; if empty, all of a prebuilt program and none of a source build
 * @param isPrebuilt whether the probe is preloaded, because the program was built without it
 */
public record Launch(
    List<String> command,
    Path directory,
    @Nullable Path input,
    @Nullable String reset,
    List<String> modules,
    boolean isPrebuilt) {
  public Launch prebuilt() {
    return new Launch(command, directory, input, reset, modules, true);
  }
}
