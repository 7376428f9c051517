package dev.deadheat.model.launch;

import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.List;

/** The programs that build and start tests, and are not themselves under test. Each is a glob. */
public final class BuildTools {
  private static final List<String> TEST_RUNNERS =
      List.of(
          "make gmake ninja samu cmake ctest meson meson.py cargo cargo-nextest rustup".split(" "));

  /** rustdoc builds each documentation test anew, so no run could repeat another. */
  private static final List<String> COMPILERS =
      List.of(
          ("rustc rustdoc build-script-build cc c++ gcc g++ gcc-[0-9]* g++-[0-9]* clang clang++"
                  + " clang-[0-9]* clang++-[0-9]* x86_64-*-gcc* x86_64-*-g++* deadheat-cc"
                  + " deadheat-c++ cc1 cc1plus ld ld.* as ccache sccache")
              .split(" "));

  private BuildTools() {}

  /** But for those that the user names as modules. */
  public static List<String> testRunners(List<String> modules) {
    return without(TEST_RUNNERS, modules);
  }

  /** Likewise. */
  public static List<String> compilers(List<String> modules) {
    return without(COMPILERS, modules);
  }

  public static boolean isTestRunner(Launch launch) {
    return testRunners(launch.modules()).stream()
        .anyMatch(glob -> matches(glob, launch.command().getFirst()));
  }

  private static List<String> without(List<String> globs, List<String> modules) {
    return globs.stream()
        .filter(glob -> modules.stream().noneMatch(module -> matches(glob, module)))
        .toList();
  }

  private static boolean matches(String glob, String path) {
    String name = path.substring(path.lastIndexOf('/') + 1);
    return glob.contains("*")
        ? FileSystems.getDefault().getPathMatcher("glob:" + glob).matches(Path.of(name))
        : glob.equals(name);
  }
}
