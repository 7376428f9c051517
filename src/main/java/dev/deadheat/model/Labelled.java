package dev.deadheat.model;

import java.util.List;
import java.util.Locale;

/**
 * An enum whose constants are words in files, flags or messages. Released words never change, and
 * {@code LabelsTest} lists them: to rename a constant, override {@link #label} to keep its word.
 */
public interface Labelled {
  /** Throws an {@link IllegalArgumentException} if no constant has the label. */
  static <T extends Labelled> T parse(Class<T> type, String label) {
    List<T> all = List.of(type.getEnumConstants());
    return all.stream()
        .filter(constant -> constant.label().equals(label))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "\"" + label + "\" is none of " + all.stream().map(Labelled::label).toList()));
  }

  String name();

  /** Such as {@code use-after-free} for {@code USE_AFTER_FREE}. */
  default String label() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
