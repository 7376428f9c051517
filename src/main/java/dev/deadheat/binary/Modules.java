package dev.deadheat.binary;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.kernel.KernelFiles;
import dev.deadheat.model.BadInputException;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Opens each module of a program once. */
public final class Modules {
  private final Map<String, Optional<ElfFile>> opened = new ConcurrentHashMap<>();

  /** Empty if the module has no readable file, as the vDSO or a deleted library. */
  public Optional<ElfFile> of(String path) {
    return opened.computeIfAbsent(path, Modules::open);
  }

  private static Optional<ElfFile> open(String path) {
    try {
      return Optional.of(KernelFiles.open(Path.of(path)));
    } catch (BadInputException | InvalidPathException e) {
      return Optional.empty();
    }
  }
}
