package dev.deadheat.binary.kernel;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The folder of a kernel's modules. It needs none of the indexes that depmod writes. */
final class ModuleTree {
  private static final String BUILT_IN = "modules.builtin";

  /** From arch/x86/boot/bzImage up to the root of a build. */
  private static final int LEVELS_UP = 4;

  private final Optional<Path> root;
  private final Map<String, Path> files = new TreeMap<>();
  private final Set<String> builtIn = new HashSet<>();
  private @Nullable Map<String, String> aliases;

  /** It has no modules if the folder is not found. */
  ModuleTree(KernelImage kernel) {
    try {
      Optional<Path> found = find(kernel);
      root = found.isEmpty() ? found : Optional.of(found.get().toRealPath());
      if (root.isPresent()) {
        read(root.get());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void read(Path folder) throws IOException {
    Path list = folder.resolve(BUILT_IN);
    if (Files.isReadable(list)) {
      Files.readAllLines(list, ISO_8859_1)
          .forEach(line -> builtIn.add(KernelModule.nameOf(Path.of(line))));
    }
    Files.walkFileTree(
        folder,
        new SimpleFileVisitor<Path>() {
          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            if (KernelModule.isModule(file)) {
              // As for depmod, a module under updates/ replaces the kernel's own.
              boolean isUpdate = file.startsWith(folder.resolve("updates"));
              files.merge(KernelModule.nameOf(file), file, (first, _) -> isUpdate ? file : first);
            }
            return FileVisitResult.CONTINUE;
          }

          @Override
          public FileVisitResult visitFileFailed(Path file, IOException error) {
            return FileVisitResult.CONTINUE;
          }
        });
  }

  /** Looks in an unpacked package or a build around the image, then in the system. */
  private static Optional<Path> find(KernelImage kernel) {
    List<Path> places = new ArrayList<>();
    Path folder = kernel.path().getParent();
    for (int level = 0; level < LEVELS_UP && folder != null; level++) {
      places.add(folder.resolve("lib/modules", kernel.release()));
      places.add(folder.resolve("usr/lib/modules", kernel.release()));
      if (Files.exists(folder.resolve(BUILT_IN))) {
        places.add(folder);
      }
      folder = folder.getParent();
    }
    places.add(Path.of("/lib/modules", kernel.release()));
    return places.stream().filter(Files::isDirectory).findFirst();
  }

  Optional<Path> root() {
    return root;
  }

  boolean isBuiltIn(String name) {
    return builtIn.contains(KernelModule.normalized(name));
  }

  Optional<Path> file(String name) {
    return Optional.ofNullable(files.get(KernelModule.normalized(name)));
  }

  /**
   * The module that provides an algorithm, such as crc32c. Only the portable ones are looked at:
   * the others refuse to load on a CPU that lacks their instructions.
   */
  Optional<Path> provider(String alias) {
    if (aliases == null) {
      aliases = new HashMap<>();
      for (Map.Entry<String, Path> entry : files.entrySet()) {
        Path file = root.orElseThrow().relativize(entry.getValue());
        if (file.startsWith("kernel/crypto") || file.startsWith("crypto")) {
          for (String other : KernelModule.open(entry.getValue()).aliases()) {
            aliases.putIfAbsent(KernelModule.normalized(other), entry.getKey());
          }
        }
      }
    }
    return Optional.ofNullable(aliases.get(KernelModule.normalized(alias))).flatMap(this::file);
  }
}
