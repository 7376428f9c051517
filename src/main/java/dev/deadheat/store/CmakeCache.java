package dev.deadheat.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** What a CMake build folder says of itself. */
public record CmakeCache(Path build, List<String> lines) {
  public static Optional<CmakeCache> in(Path build) {
    try {
      return Optional.of(
          new CmakeCache(
              build,
              new String(Files.readAllBytes(build.resolve("CMakeCache.txt")), UTF_8)
                  .lines()
                  .toList()));
    } catch (IOException _) {
      return Optional.empty();
    }
  }

  /** That of the nearest folder which has one, from this one up. */
  public static Optional<CmakeCache> around(Path path) {
    return Stream.iterate(path, Objects::nonNull, Path::getParent)
        .flatMap(folder -> in(folder).stream())
        .findFirst();
  }

  String source() {
    return value("CMAKE_HOME_DIRECTORY");
  }

  /** Empty unless the generator keeps several builds in one folder. */
  public List<String> configurations() {
    return Stream.of(value("CMAKE_CONFIGURATION_TYPES").split(";", -1))
        .filter(name -> !name.isEmpty())
        .toList();
  }

  private String value(String name) {
    return lines.stream()
        .filter(line -> line.startsWith(name + ":"))
        .map(line -> line.substring(line.indexOf('=') + 1))
        .findFirst()
        .orElse("");
  }
}
