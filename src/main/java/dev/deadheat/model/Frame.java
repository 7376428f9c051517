package dev.deadheat.model;

import org.jspecify.annotations.Nullable;

/** One line of a stack. Without debug information there is no file, and the line is 0. */
public record Frame(String function, @Nullable String file, int line) {}
