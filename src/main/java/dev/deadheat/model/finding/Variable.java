package dev.deadheat.model.finding;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Memory as a reader knows it.
 *
 * @param global its name, if it is a global or a static
 * @param path the part that was touched, such as {@code pool[1].n}; on the heap it begins with the
 *     type, as in {@code session.user}
 * @param type of the whole variable, or of what the heap block holds
 * @param history its allocation and release, if it is on the heap
 */
public record Variable(
    String description,
    @Nullable String global,
    @Nullable String path,
    @Nullable String type,
    List<Activity> history) {
  /** Of memory that debug information does not describe. */
  public Variable(String description, @Nullable String global, List<Activity> history) {
    this(description, global, null, null, history);
  }
}
