package dev.deadheat.model;

import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The kernel under test, for which the program is only a workload.
 *
 * @param patterns of the names of built-in functions to trace
 * @param disk the filesystem of the scratch disk; null for none
 */
public record Guest(Path kernel, List<String> patterns, @Nullable String disk) {}
