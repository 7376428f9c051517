package dev.deadheat.binary.kernel;

import dev.deadheat.binary.elf.ElfEditor;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.ElfReader.Section;
import dev.deadheat.model.BadInputException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An x86-64 Linux kernel. Its addresses are those that it runs at under {@code nokaslr}. */
public final class KernelImage {
  private static final Pattern BANNER = Pattern.compile("Linux version (\\d[!-~]*) \\(");

  /** The type and the owner of the note that gives the entry for a boot from the ELF file. */
  private static final String PVH_NOTE = "\22\0\0\0Xen\0";

  private final Path path;
  private final Path elf;
  private final ElfFile file;
  private final String release;
  private @Nullable Map<String, Long> addresses;

  private KernelImage(Path path, Path elf) {
    this.path = path;
    this.elf = elf;
    file = ElfFile.open(elf);
    Matcher banner = BANNER.matcher(file.textOf(".rodata"));
    if (!banner.find()) {
      throw noKernel(path);
    }
    release = banner.group(1);
  }

  /** Whether the file looks like a bzImage or a vmlinux. */
  public static boolean isKernel(Path file) {
    return BzImage.is(file) || (ElfFile.isElf(file) && isKernel(ElfFile.open(file)));
  }

  /** Only a kernel is linked for the upper half of the address space. */
  public static boolean isKernel(ElfFile file) {
    return file.section(".text").filter(text -> text.address() < 0).isPresent();
  }

  /**
   * Opens a bzImage or a vmlinux.
   *
   * @throws BadInputException if the file is neither
   */
  public static KernelImage open(Path given) {
    Path path = KernelFiles.realPath("kernel", given);
    if (!Files.isReadable(path)) {
      throw new BadInputException(given + " cannot be read. Check its permissions, or copy it.");
    }
    if (!isKernel(path)) {
      throw noKernel(given);
    }
    boolean isReady = !BzImage.is(path) && ElfFile.open(path).hasSection(".symtab");
    return new KernelImage(
        path, isReady ? path : KernelCache.get(path, "kernel.elf", () -> withSymbols(path)));
  }

  /** The real path of the file that was opened, which is the module of the kernel's sites. */
  public Path path() {
    return path;
  }

  /** The kernel as an ELF file with a symbol table. */
  public Path elf() {
    return elf;
  }

  public ElfFile file() {
    return file;
  }

  /**
   * The file for QEMU's {@code -kernel}: the ELF file if it can boot, which saves the unpacking;
   * else the bzImage, which may lie in the vmlinux's build tree.
   *
   * @throws BadInputException for a vmlinux that cannot, or a kernel without symbols
   */
  public Path bootable() {
    if (!file.hasSection(".symtab")) {
      throw new BadInputException(
          path
              + " has no table of symbols that Deadheat can read. Name the unstripped vmlinux of"
              + " the same build, or build it with CONFIG_KALLSYMS_ALL.");
    }
    if (file.textOf(".notes").contains(PVH_NOTE)) {
      return elf;
    }
    if (BzImage.is(path)) {
      return path;
    }
    Path packed = path.resolveSibling("arch/x86/boot/bzImage");
    if (BzImage.is(packed) && KernelFiles.areOfOneBuild(elf, open(packed).elf)) {
      return packed;
    }
    throw new BadInputException(
        path
            + " was built without CONFIG_PVH, so QEMU cannot boot it. Name arch/x86/boot/bzImage"
            + " of the same build.");
  }

  /** The options that it was built with, if they lie beside it or at the top of its build tree. */
  public Optional<Path> configuration() {
    return Stream.of("config-" + release, ".config", "../../../.config")
        .map(path::resolveSibling)
        .filter(Files::isReadable)
        .findFirst();
  }

  /** As {@code uname -r} prints it. */
  public String release() {
    return release;
  }

  /**
   * The address of a function or a variable. Up to Linux 6.14, that of a per-CPU variable is its
   * offset in a CPU's area. Variables are known only with CONFIG_KALLSYMS_ALL or a vmlinux.
   */
  public synchronized OptionalLong address(String name) {
    if (addresses == null) {
      addresses = file.addressesByName();
    }
    Long address = addresses.get(name);
    return address == null ? OptionalLong.empty() : OptionalLong.of(address);
  }

  static byte[] withSymbols(Path path) {
    byte[] content = BzImage.is(path) ? BzImage.unpack(path) : Compression.read(path);
    if (!ElfEditor.isForX8664(content)) {
      throw new BadInputException(
          path + " is not a kernel for x86-64, and Deadheat runs only that. Name a 64-bit kernel.");
    }
    try {
      ElfEditor kernel = new ElfEditor(content);
      Section text = kernel.section(".text").orElseThrow(() -> noKernel(path));
      Section data = kernel.section(".rodata").orElseThrow(() -> noKernel(path));
      List<Kallsyms.Entry> symbols = Kallsyms.decode(kernel.content(data), text.address());
      return symbols.isEmpty() ? content : SymbolTableWriter.add(kernel, symbols).array();
    } catch (IndexOutOfBoundsException e) {
      throw new BadInputException(path + " is a damaged kernel image. Copy it again.", e);
    }
  }

  private static BadInputException noKernel(Path path) {
    return new BadInputException(
        path
            + " is not a Linux kernel for x86-64. Name a bzImage, such as /boot/vmlinuz-VERSION,"
            + " or a vmlinux.");
  }
}
