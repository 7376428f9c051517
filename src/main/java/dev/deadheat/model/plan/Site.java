package dev.deadheat.model.plan;

import java.util.Comparator;

/**
 * A place in a program that means the same in every run.
 *
 * @param module the absolute path of the ELF file
 * @param offset the address in that file, as addr2line takes it
 */
public record Site(String module, long offset) implements Comparable<Site> {
  /** The end of the process, after its exit handlers. */
  public static final Site EXIT = new Site("[exit]", 0);

  /** Code that belongs to no file. */
  public static final Site UNKNOWN = new Site("[unknown]", 0);

  private static final Comparator<Site> ORDER =
      Comparator.comparing(Site::module).thenComparingLong(Site::offset);

  public boolean isInFile() {
    return !module.startsWith("[");
  }

  /** Only a kernel is linked for the upper half of the address space. Its modules are not. */
  public boolean isInKernel() {
    return offset < 0;
  }

  @Override
  public int compareTo(Site other) {
    return ORDER.compare(this, other);
  }
}
