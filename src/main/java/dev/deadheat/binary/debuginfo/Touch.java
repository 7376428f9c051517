package dev.deadheat.binary.debuginfo;

import java.util.Set;

/**
 * Some bytes of an object.
 *
 * @param words of the source lines that touch them, which tell the members of a union apart
 */
public record Touch(long offset, long size, Set<String> words) {
  /** A pointer stands for the largest object that begins where it points. */
  public static Touch ofPointer(long offset) {
    return new Touch(offset, Long.MAX_VALUE, Set.of());
  }

  Touch at(long other) {
    return new Touch(other, size, words);
  }
}
