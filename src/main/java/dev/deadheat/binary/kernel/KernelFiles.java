package dev.deadheat.binary.kernel;

import dev.deadheat.binary.ElfFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Optional;

/** Leads from the module of a site to the ELF file that has its addresses. */
public final class KernelFiles {
  /** A note's three words, and its owner "GNU". */
  private static final String BUILD_ID_NOTE = "04000000" + "14000000" + "03000000" + "474e5500";

  private static final int BUILD_ID_DIGITS = 40;

  private KernelFiles() {}

  /** A file that is neither a packed kernel nor a module stands for itself. */
  public static Path asElf(Path file) {
    if (KernelModule.isModule(file)) {
      return KernelModule.open(file).linked();
    }
    return KernelImage.isKernel(file) ? KernelImage.open(file).elf() : file;
  }

  /** The same, but the file of a distribution's debug package if that is there. */
  public static Path withDebugInfo(Path file) {
    Path elf = asElf(file);
    if (elf.equals(file)) {
      return file;
    }
    ElfFile opened = ElfFile.open(elf);
    return buildId(opened)
        .filter(_ -> !opened.hasSection(".debug_info"))
        .flatMap(id -> debugFile(file, id))
        .map(debug -> KernelModule.isModule(file) ? KernelModule.open(debug).linked() : debug)
        .orElse(elf);
  }

  private static Optional<String> buildId(ElfFile file) {
    return file.section(".note.gnu.build-id")
        .or(() -> file.section(".notes"))
        .map(notes -> HexFormat.of().formatHex(file.bytesAt(notes.address(), (int) notes.size())))
        .filter(notes -> notes.contains(BUILD_ID_NOTE))
        .map(notes -> notes.substring(notes.indexOf(BUILD_ID_NOTE) + BUILD_ID_NOTE.length()))
        .filter(rest -> rest.length() >= BUILD_ID_DIGITS)
        .map(rest -> rest.substring(0, BUILD_ID_DIGITS));
  }

  /** The package may be installed, or unpacked into the same folder as the kernel's. */
  private static Optional<Path> debugFile(Path file, String id) {
    String name =
        "usr/lib/debug/.build-id/" + id.substring(0, 2) + "/" + id.substring(2) + ".debug";
    for (Path root = file.toAbsolutePath().getParent(); root != null; root = root.getParent()) {
      if (Files.isReadable(root.resolve(name))) {
        return Optional.of(root.resolve(name));
      }
    }
    return Optional.empty();
  }
}
