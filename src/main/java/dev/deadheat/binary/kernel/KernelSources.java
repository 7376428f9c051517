package dev.deadheat.binary.kernel;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Finds the source files that a distribution's kernel names by the paths of its build machine. */
public final class KernelSources {
  private static final Pattern BUILD_FOLDER =
      Pattern.compile(
          "^(.*debian/build/[^/]+|/build/.*?/linux[^/]*|/usr/src/debug/.*/linux[^/]*)/");

  private final List<Path> trees = new ArrayList<>();

  /** Looks for Debian's source and headers around the kernel's file. */
  public KernelSources(Path file) {
    String release =
        KernelModule.isModule(file)
            ? KernelModule.open(file).release()
            : KernelImage.open(file).release();
    for (Path root = file.toAbsolutePath().getParent(); root != null; root = root.getParent()) {
      trees.add(
          root.resolve("usr/src/linux-source-" + release.replaceFirst("(\\d+\\.\\d+).*", "$1")));
      trees.add(
          root.resolve(
              "usr/src/linux-headers-" + release.replaceFirst("(-cloud|-rt)?-amd64$", "-common")));
    }
    trees.removeIf(tree -> !Files.isDirectory(tree));
  }

  /** A file that is not found keeps its path within the kernel's tree. */
  public String locate(String file) {
    if (Files.exists(Path.of(file))) {
      return file;
    }
    String inTree = BUILD_FOLDER.matcher(file).replaceFirst("");
    return trees.stream()
        .map(tree -> tree.resolve(inTree))
        .filter(Files::exists)
        .map(Path::toString)
        .findFirst()
        .orElse(inTree);
  }
}
