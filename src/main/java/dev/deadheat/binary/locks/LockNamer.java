package dev.deadheat.binary.locks;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.kernel.KernelFiles;
import dev.deadheat.model.finding.LockListing;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Adds names to what the lock finder found, for people to read. */
public final class LockNamer {
  private LockNamer() {}

  public static LockListing list(Path path) {
    ElfFile file = KernelFiles.open(path);
    Locks locks = LockFinder.find(file);
    try (Symbolizer symbolizer = new Symbolizer(new Modules())) {
      List<LockListing.Pair> pairs = new ArrayList<>();
      for (LockPair pair : locks.pairs()) {
        LockListing.Function lock = named(pair.lock(), file, symbolizer);
        LockListing.Function unlock = named(pair.unlock(), file, symbolizer);
        pairs.add(new LockListing.Pair(lock, unlock, pair.kind().label()));
      }
      return new LockListing(
          pairs,
          List.copyOf(locks.acquiringInstructions()),
          List.copyOf(locks.retryInstructions()),
          locks.functionCount());
    }
  }

  private static LockListing.Function named(long entry, ElfFile file, Symbolizer symbolizer) {
    Optional<String> name = file.functionAt(entry).map(ElfFile.Symbol::name);
    return new LockListing.Function(entry, name.map(symbolizer::demangle).orElse(null));
  }
}
