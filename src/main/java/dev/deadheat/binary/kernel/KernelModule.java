package dev.deadheat.binary.kernel;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.deadheat.binary.elf.ElfEditor;
import dev.deadheat.binary.elf.ElfReader;
import dev.deadheat.model.BadInputException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A loadable module's file. Its addresses are those that {@link ModuleLinker} gives it.
 *
 * @param path the real path of the file, which is the module of its sites
 * @param bytes the unpacked file, as the kernel takes it; not to be changed
 * @param textSize of the code that stays in memory, which starts at the module's base
 */
@SuppressWarnings("ArrayRecordComponent") // Modules are never compared.
public record KernelModule(
    Path path, byte[] bytes, List<String> info, List<Section> sections, long textSize) {
  /** A section that the kernel loads, as named in {@code /sys/module/NAME/sections}. */
  public record Section(String name, long offset, long size) {}

  static final Pattern SUFFIX = Pattern.compile("\\.ko(\\.(xz|zst|gz))?$");

  private static KernelModule parse(Path path, byte[] bytes) {
    ElfEditor elf = new ElfEditor(bytes.clone());
    ElfReader.Section modinfo = elf.section(".modinfo").orElseThrow(() -> noModule(path));
    List<String> info = List.of(UTF_8.decode(elf.content(modinfo)).toString().split("\0", -1));
    ModuleLinker.layOut(elf);
    List<Section> sections =
        elf.sections().stream()
            .filter(section -> section.isLoaded() && section.size() > 0)
            .map(section -> new Section(section.name(), section.address(), section.size()))
            .toList();
    long textSize =
        elf.sections().stream()
            .filter(ModuleLinker::isResidentCode)
            .mapToLong(section -> section.address() + section.size())
            .max()
            .orElse(0);
    return new KernelModule(path, bytes, info, sections, textSize);
  }

  /** Whether the file is named like a module. */
  public static boolean isModule(Path file) {
    return SUFFIX.matcher(file.toString()).find();
  }

  /**
   * Reads a {@code .ko}, which may be compressed.
   *
   * @throws BadInputException if the file is not a module for x86-64
   */
  public static KernelModule open(Path given) {
    Path path = KernelFiles.realPath("module", given);
    byte[] bytes = Files.isRegularFile(path) ? Compression.read(path) : new byte[0];
    if (!ElfEditor.isForX8664(bytes)) {
      throw noModule(given);
    }
    try {
      return parse(path, bytes);
    } catch (IndexOutOfBoundsException e) {
      throw damaged(given, e);
    }
  }

  /** The name in {@code /proc/modules}. */
  public String name() {
    return values("name").stream().findFirst().orElseGet(() -> nameOf(path));
  }

  /** The module as a linked ELF file. */
  public Path linked() {
    return KernelCache.get(path, "module.elf", this::link);
  }

  byte[] link() {
    try {
      return ModuleLinker.link(new ElfEditor(bytes.clone())).asProgram();
    } catch (IndexOutOfBoundsException e) {
      throw damaged(path, e);
    }
  }

  /** The release of the kernel that it was built for. */
  String release() {
    return words("vermagic", " ").stream().findFirst().orElse("an unknown kernel");
  }

  /** The modules whose symbols it uses. */
  List<String> dependencies() {
    return words("depends", ",");
  }

  /** Modules or aliases that it asks for by name, such as a checksum's. */
  List<String> softDependencies() {
    return words("softdep", " ").stream().filter(word -> !word.endsWith(":")).toList();
  }

  List<String> aliases() {
    return values("alias");
  }

  /** The kernel does not tell a dash in a module's name from an underscore. */
  static String normalized(String name) {
    return name.replace('-', '_');
  }

  static String nameOf(Path file) {
    return normalized(SUFFIX.matcher(String.valueOf(file.getFileName())).replaceFirst(""));
  }

  private List<String> values(String key) {
    return info.stream()
        .filter(entry -> entry.startsWith(key + "="))
        .map(entry -> entry.substring(key.length() + 1))
        .toList();
  }

  private List<String> words(String key, String separator) {
    return values(key).stream()
        .flatMap(value -> Arrays.stream(value.split(separator, -1)))
        .filter(word -> !word.isEmpty())
        .toList();
  }

  private static BadInputException noModule(Path path) {
    return new BadInputException(
        path + " is not a kernel module for x86-64. Name a .ko file, or a module of the kernel.");
  }

  private static BadInputException damaged(Path path, Throwable cause) {
    return new BadInputException(
        path + " is a truncated or damaged module. Build or copy it again.", cause);
  }
}
