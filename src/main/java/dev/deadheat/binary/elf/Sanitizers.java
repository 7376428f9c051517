package dev.deadheat.binary.elf;

import java.util.List;

/** Recognises builds with a sanitizer's own runtime, linked in or loaded. */
public final class Sanitizers {
  private Sanitizers() {}

  /** A build of deadheat-cc has ThreadSanitizer's hooks, but the probe behind them. */
  public static boolean hasThreadSanitizer(ElfFile file) {
    return has(file, "tsan");
  }

  public static boolean hasAny(ElfFile file) {
    return has(file, "tsan") || has(file, "asan");
  }

  private static boolean has(ElfFile file, String name) {
    return file.needed().stream()
            .anyMatch(library -> library.contains("lib" + name) || library.contains("rt." + name))
        || !file.exportsAmong(List.of("__" + name + "_init")).isEmpty();
  }
}
