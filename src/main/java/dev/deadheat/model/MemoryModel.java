package dev.deadheat.model;

/** What a search lets atomics do. */
public enum MemoryModel implements Labelled {
  /** What their declared orders allow in C11 and C++20. */
  C11,
  /** All are taken as sequentially consistent. */
  SC;

  @Override
  public String toString() {
    return label();
  }
}
