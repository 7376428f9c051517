package dev.deadheat.report;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Frame;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;

/** Places in SARIF. GitHub finds a file only by its path in the repository. */
record SarifLocations(Path root, Path directory, String program) {
  static final String ROOT = "%SRCROOT%";

  /** The root is that of the checkout which holds the directory, or else the directory. */
  static SarifLocations in(Path directory, String program) {
    Path root =
        Stream.iterate(directory, Objects::nonNull, Path::getParent)
            .filter(folder -> Files.exists(folder.resolve(".git")))
            .findFirst()
            .orElse(directory);
    return new SarifLocations(root, directory, program);
  }

  String rootUri() {
    String uri = root.toUri().toASCIIString();
    return uri.endsWith("/") ? uri : uri + "/";
  }

  /** The innermost frame in the repository, since an alert elsewhere is not shown in its code. */
  Frame placeOf(Activity activity) {
    return activity.stack().stream()
        .filter(Frame::isOwnSource)
        .filter(frame -> path(requireNonNull(frame.file())).startsWith(root))
        .findFirst()
        .orElse(activity.place());
  }

  /** A frame with no source lies in its module, or else in the program. */
  void put(ObjectNode location, Frame frame) {
    String file = frame.file();
    ObjectNode physical = location.putObject("physicalLocation");
    Path path = path(file != null ? file : Objects.requireNonNullElse(frame.module(), program));
    URI uri = path.toUri();
    ObjectNode artifact = physical.putObject("artifactLocation");
    if (path.startsWith(root) && !path.equals(root)) {
      // A colon in the first name would make it a scheme.
      String relative = uri.toASCIIString().substring(rootUri().length()).replace(":", "%3A");
      artifact.put("uri", relative).put("uriBaseId", ROOT);
    } else {
      artifact.put("uri", uri.toASCIIString());
    }
    physical.putObject("region").put("startLine", Math.max(1, frame.line()));
    location
        .putArray("logicalLocations")
        .addObject()
        .put("name", Text.plain(frame.shortName()))
        .put("fullyQualifiedName", Text.plain(frame.function()))
        .put("kind", "function");
  }

  /** A build may have reached the checkout through a link. */
  private Path path(String file) {
    Path path = directory.resolve(file.replace('\0', '?')).normalize();
    try {
      return path.startsWith(root) ? path : path.toRealPath();
    } catch (IOException _) {
      return path;
    }
  }
}
