package dev.deadheat.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Debian's kernel as scripts/test unpacks it, and the small modules that are built against it. */
public final class StockKernel {
  /** Each NAME.c is a module with a race, and NAME_workload.c uses it. */
  public static final Path SOURCES = Shell.HOME.resolve("src/test/resources/kernel");

  private StockKernel() {}

  public static Path root() {
    String cache = System.getenv().getOrDefault("XDG_CACHE_HOME", "");
    return (cache.isEmpty() ? Path.of(System.getenv("HOME"), ".cache") : Path.of(cache))
        .resolve("deadheat/kernel");
  }

  /** The bzImage. */
  public static Path image() {
    try (Stream<Path> files = Files.list(root().resolve("boot"))) {
      return files
          .filter(file -> file.getFileName().toString().startsWith("vmlinuz-"))
          .findFirst()
          .orElseThrow();
    } catch (IOException e) {
      throw new UncheckedIOException("run scripts/test once to fetch the kernel", e);
    }
  }

  public static String release() {
    return image().getFileName().toString().substring("vmlinuz-".length());
  }

  public static Path workload(String name) {
    return SOURCES.resolve(name + "_workload.c");
  }

  /** The faulty module of this name, with debug information. */
  public static Path module(String name) {
    return build(name, "faulty", "");
  }

  /** The same module, corrected. */
  public static Path correctedModule(String name) {
    return build(name, "corrected", "-DCORRECTED");
  }

  /** Builds in target/, where make keeps it from one test to the next. */
  private static synchronized Path build(String name, String variant, String flags) {
    Shell shell = Shell.in(Shell.HOME.resolve("target/modules", release(), variant, name));
    Path kbuild = shell.directory().resolve("Kbuild");
    if (!Files.exists(kbuild)) {
      shell.write("Kbuild", "obj-m := %s.o\nccflags-y := -Werror %s\n".formatted(name, flags));
    }
    shell
        .run("cp", "--update", SOURCES.resolve(name + ".c"), SOURCES.resolve("device.h"), ".")
        .expect(0);
    shell
        .run(
            "make",
            "-C",
            root().resolve("usr/src/linux-headers-" + release()),
            "M=" + shell.directory(),
            "CONFIG_DEBUG_INFO_BTF_MODULES=",
            "modules")
        .expect(0);
    return shell.directory().resolve(name + ".ko");
  }
}
