package dev.deadheat.model;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How the program is started.
 *
 * @param input the file that each run gets as standard input; null for none
 * @param reset a shell command that runs before each run
 */
public record Launch(
    List<String> command, Path directory, @Nullable Path input, @Nullable String reset) {}
