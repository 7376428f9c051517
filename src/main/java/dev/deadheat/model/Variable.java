package dev.deadheat.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Memory as a reader knows it.
 *
 * @param global its name, if it is a global or a static
 * @param history its allocation and release, if it is on the heap
 */
public record Variable(String description, @Nullable String global, List<Activity> history) {}
