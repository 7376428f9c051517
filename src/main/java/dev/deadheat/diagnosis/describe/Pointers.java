package dev.deadheat.diagnosis.describe;

import dev.deadheat.model.run.Memory;
import dev.deadheat.model.run.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The pointers of one story, by what they point to. */
final class Pointers {
  private final MemoryNames names;
  private final Map<String, List<Long>> valuesByWords = new HashMap<>();

  Pointers(MemoryNames names) {
    this.names = names;
  }

  /** Different pointers with the same words, as to two blocks of one type, are numbered. */
  String valueOf(Step step) {
    Memory pointee = step.pointee();
    String words = pointee == null ? null : names.pointerTo(pointee);
    if (words == null) {
      return "0x" + Long.toHexString(step.value());
    }
    // A block keeps its number when it is freed.
    List<Long> values =
        valuesByWords.computeIfAbsent(words.replace("(freed)", "(heap)"), _ -> new ArrayList<>());
    if (!values.contains(step.value())) {
      values.add(step.value());
    }
    int number = values.indexOf(step.value()) + 1;
    return number == 1 ? words : words + " #" + number;
  }
}
