package dev.deadheat.testing;

import dev.deadheat.os.Scratch;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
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

  /** Keeps the module in target/ until a source changes. */
  private static synchronized Path build(String name, String variant, String flags) {
    Path module = Shell.HOME.resolve("target/modules", release(), variant, name + ".ko");
    List<Path> sources = List.of(SOURCES.resolve(name + ".c"), SOURCES.resolve("device.h"));
    if (sources.stream()
        .allMatch(source -> source.toFile().lastModified() < module.toFile().lastModified())) {
      return module;
    }
    // Kbuild takes no path with a space, which the checkout's may have.
    try (Scratch scratch = Scratch.onDisk()) {
      Shell shell = Shell.in(scratch.path());
      shell.write(
          "Kbuild",
          "obj-m := %s.o\nccflags-y := -Werror -fdebug-prefix-map=$(M)=\"$$SOURCES\" %s\n"
              .formatted(name, flags));
      shell.run("cp", sources, ".").expect(0);
      shell
          .env("SOURCES", SOURCES.toString())
          .run(
              "make",
              "-C",
              root().resolve("usr/src/linux-headers-" + release()),
              "M=" + scratch.path(),
              "CONFIG_DEBUG_INFO_BTF_MODULES=",
              "modules")
          .expect(0);
      // Another JVM of the test run may be reading the same module.
      Path whole =
          Files.createDirectories(module.getParent()).resolve(scratch.path().getFileName());
      Files.copy(scratch.path().resolve(name + ".ko"), whole);
      return Files.move(whole, module, StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
