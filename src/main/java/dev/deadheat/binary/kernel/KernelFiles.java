package dev.deadheat.binary.kernel;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.model.BadInputException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Leads from the module of a site to the ELF file that has its addresses. */
public final class KernelFiles {
  /** In hexadecimal: the three words of the note, its owner "GNU", and the id. */
  private static final Pattern BUILD_ID =
      Pattern.compile("040000001400000003000000474e5500\\p{XDigit}{40}");

  private static final String DEBUG_FOLDER = "usr/lib/debug";

  private KernelFiles() {}

  /** Opens any binary. Kernel code is as it runs, after the patches of the boot. */
  public static ElfFile open(Path file) {
    return isKernelCode(file) ? BootPatches.applyTo(ElfFile.open(asElf(file))) : ElfFile.open(file);
  }

  public static boolean isKernelCode(ElfFile file) {
    return file.hasSection(".modinfo") || KernelImage.isKernel(file);
  }

  public static boolean isKernelCode(Path file) {
    return KernelModule.isModule(file) || KernelImage.isKernel(file);
  }

  /** {@code what} names the file in the message. */
  static Path realPath(String what, Path given) {
    try {
      return given.toRealPath();
    } catch (IOException e) {
      throw new BadInputException("cannot find the " + what + " " + given + ". Check its path.", e);
    }
  }

  /** A kernel or a module as an ELF file with symbols. */
  private static Path asElf(Path file) {
    return KernelModule.isModule(file)
        ? KernelModule.open(file).linked()
        : KernelImage.open(file).elf();
  }

  /**
   * A kernel or a module as an ELF file, with the same build's debug information if there is any.
   */
  public static Path withDebugInfo(Path file) {
    Path elf = asElf(file);
    if (ElfFile.open(elf).hasSection(".debug_info")) {
      return elf;
    }
    return buildId(elf)
        .flatMap(
            id ->
                debugPlaces(file.toAbsolutePath()).stream()
                    .filter(Files::isReadable)
                    .flatMap(other -> ifSameBuild(file, other, id).stream())
                    .findFirst())
        .orElse(elf);
  }

  /** A debug package may be installed, or unpacked into the same folder as the kernel's. */
  private static List<Path> debugPlaces(Path file) {
    List<Path> places = new ArrayList<>();
    String release = KernelModule.isModule(file) ? null : KernelImage.open(file).release();
    for (Path root = file.getParent(); root != null; root = root.getParent()) {
      Path debug = root.resolve(DEBUG_FOLDER);
      if (release != null) {
        places.add(root.resolve("vmlinux"));
        places.add(debug.resolve("boot/vmlinux-" + release));
        places.add(debug.resolve("lib/modules", release, "vmlinux"));
      } else {
        String name =
            KernelModule.SUFFIX
                .matcher(root.relativize(file).toString())
                .replaceFirst(".ko")
                .replaceFirst("^usr/", "");
        places.add(debug.resolve(name));
        places.add(debug.resolve(name + ".debug"));
      }
    }
    return places;
  }

  private static Optional<Path> ifSameBuild(Path file, Path other, String id) {
    try {
      Path elf = KernelModule.isModule(file) ? KernelModule.open(other).linked() : other;
      return buildId(elf).filter(id::equals).map(_ -> elf);
    } catch (BadInputException _) {
      return Optional.empty();
    }
  }

  static boolean areOfOneBuild(Path elf, Path other) {
    return buildId(elf).filter(id -> buildId(other).equals(Optional.of(id))).isPresent();
  }

  private static Optional<String> buildId(Path elf) {
    ElfFile file = ElfFile.open(elf);
    byte[] notes =
        file.bytesOf(file.hasSection(".note.gnu.build-id") ? ".note.gnu.build-id" : ".notes");
    return BUILD_ID
        .matcher(HexFormat.of().formatHex(notes))
        .results()
        .findFirst()
        .map(MatchResult::group);
  }
}
