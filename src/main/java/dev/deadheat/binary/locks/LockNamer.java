package dev.deadheat.binary.locks;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.kernel.KernelFiles;
import dev.deadheat.model.finding.LockListing;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongFunction;

/** Adds names to what the lock finder found, for people to read. */
public final class LockNamer {
  private LockNamer() {}

  public static LockListing list(Path path) {
    ElfFile file = KernelFiles.open(path);
    Locks locks = LockFinder.find(file);
    try (Symbolizer symbolizer = new Symbolizer(new Modules())) {
      LongFunction<LockListing.Function> named =
          entry ->
              new LockListing.Function(
                  entry,
                  file.functionAt(entry)
                      .map(symbol -> symbolizer.demangle(symbol.name()))
                      .orElse(null));
      return new LockListing(
          locks.pairs().stream()
              .map(
                  pair ->
                      new LockListing.Pair(
                          named.apply(pair.lock()),
                          named.apply(pair.unlock()),
                          pair.kind().label()))
              .toList(),
          List.copyOf(locks.acquiringInstructions()),
          List.copyOf(locks.retryInstructions()),
          locks.functionCount());
    }
  }
}
