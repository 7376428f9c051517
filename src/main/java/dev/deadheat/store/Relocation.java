package dev.deadheat.store;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Rewrites a schedule's paths for the checkout that it now lies in, or for another build folder.
 */
final class Relocation {
  private static final Set<String> SHELL_COMMANDS = Set.of("reset", "client");
  private static final Pattern SAFE_IN_SHELL = Pattern.compile("[\\p{L}\\w/.+@-]+");

  private final Map<String, String> moves;
  private final Pattern oldFolders;

  private Relocation(Map<String, String> moves) {
    this.moves = moves;
    oldFolders =
        Pattern.compile(
            moves.keySet().stream()
                .sorted(Comparator.comparingInt(String::length).reversed())
                .map(Pattern::quote)
                .collect(Collectors.joining("|", "(?<![\\w./-])(?:", ")(?![^/:;\\s\"'])")));
  }

  /**
   * Changes the tree.
   *
   * @param folder the one that the schedule lies in
   * @param build the build folder that the user has named
   */
  static void apply(JsonNode schedule, Path folder, @Nullable Path build) {
    Path program = Path.of(schedule.path("modules").path(0).path("path").asText());
    Map<String, String> moves = new HashMap<>();
    if (build != null && schedule.has("cmake")) {
      CmakeCache.in(build)
          .ifPresent(cache -> moves.put(schedule.at("/cmake/source").asText(), cache.source()));
      moves.put(schedule.at("/cmake/build").asText(), build.toString());
      moves.remove("");
    } else if (program.isAbsolute() && !KeptFiles.isKept(program.toString())) {
      findMove(schedule, program, folder, build)
          .ifPresent(move -> moves.put(move.from().toString(), move.to().toString()));
    }
    if (!moves.isEmpty()) {
      new Relocation(moves).rewritten("", schedule);
    }
  }

  private record Move(Path from, Path to) {}

  /**
   * Looks in each folder above the schedule, the nearest first, for the end of the program's path.
   */
  private static Optional<Move> findMove(
      JsonNode schedule, Path program, Path folder, @Nullable Path build) {
    Path directory = Path.of(schedule.path("directory").asText());
    Path savedIn = Path.of(schedule.path("savedIn").asText(folder.toString()));
    boolean isGone = build != null || !Files.exists(program);
    if (!isGone && savedIn.equals(folder)) {
      return Optional.empty();
    }
    Stream<Path> places =
        build != null
            ? Stream.of(build)
            : Stream.concat(
                upFrom(folder), isGone ? Stream.of(Path.of("").toAbsolutePath()) : Stream.empty());
    // A program that is still there, and lies apart from the hunt, is the system's.
    List<Path> roots =
        upFrom(program)
            .skip(1)
            .filter(root -> isGone || directory.startsWith(root) || savedIn.startsWith(root))
            .toList()
            .reversed();
    return places
        .flatMap(place -> roots.stream().map(root -> new Move(root, place)))
        .filter(move -> Files.isRegularFile(move.to().resolve(move.from().relativize(program))))
        .findFirst()
        .map(move -> widened(move, directory));
  }

  /** To the top of the repository or, outside one, until it holds the working folder. */
  private static Move widened(Move found, Path directory) {
    Optional<Path> top =
        upFrom(found.to()).filter(folder -> Files.exists(folder.resolve(".git"))).findFirst();
    Path from = found.from();
    Path to = found.to();
    while (from.getNameCount() > 1
        && to.getNameCount() > 1
        && Objects.equals(from.getFileName(), to.getFileName())
        && !(top.isPresent() ? to.equals(top.get()) : directory.startsWith(from))) {
      from = requireNonNull(from.getParent());
      to = requireNonNull(to.getParent());
    }
    return new Move(from, to);
  }

  /** Without the root. */
  private static Stream<Path> upFrom(Path path) {
    return Stream.iterate(path, each -> each.getNameCount() > 0, Path::getParent);
  }

  private JsonNode rewritten(String field, JsonNode node) {
    if (node instanceof ObjectNode object) {
      object.properties().forEach(each -> each.setValue(rewritten(each.getKey(), each.getValue())));
    } else if (node instanceof ArrayNode array && !field.equals("switches")) {
      for (int index = 0; index < array.size(); index++) {
        array.set(index, rewritten(field, array.get(index)));
      }
    } else if (node.isTextual() && (!SHELL_COMMANDS.contains(field) || isSafeInShell())) {
      return TextNode.valueOf(
          oldFolders
              .matcher(node.asText())
              .replaceAll(old -> Matcher.quoteReplacement(requireNonNull(moves.get(old.group())))));
    }
    return node;
  }

  /** A space in the new path would make "rm -r OLD/data" remove something else. */
  private boolean isSafeInShell() {
    return moves.values().stream().allMatch(SAFE_IN_SHELL.asMatchPredicate());
  }
}
