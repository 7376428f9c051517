package dev.deadheat.binary.debuginfo;

/**
 * A part of an object, as the source would write it.
 *
 * @param root a variable's name, or on the heap that of a type
 * @param selectors such as {@code [1].n}; empty for the whole
 * @param type of the root
 * @param size of the part, in bytes
 * @param rest how far into the part the bytes lie, if no member has them
 */
public record Part(String root, String selectors, String type, long size, long rest) {
  public String path() {
    return root + selectors;
  }
}
