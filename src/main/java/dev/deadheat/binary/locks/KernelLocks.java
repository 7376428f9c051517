package dev.deadheat.binary.locks;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.icedland.iced.x86.Register;
import dev.deadheat.binary.kernel.KernelCache;
import dev.deadheat.binary.kernel.KernelFiles;
import dev.deadheat.binary.kernel.KernelImage;
import dev.deadheat.binary.locks.Access.Kind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * The two stages for a kernel. Its slow paths are too involved for {@link LocalStage}, and it has
 * too many functions to analyse them all. But each of its locks is a short function with many
 * callers: one atomic on its argument, and a slow path if that finds the lock taken.
 */
public final class KernelLocks {
  private static final int LARGEST_FAST_PATH = 256;
  private static final int DEEPEST_SLOW_PATH = 3;
  private static final int SAMPLED_USERS = 24;

  private static final Expression ARGUMENT = Expression.of(new Term.Incoming(Register.RDI));

  /** Stands for any callee, so that a call's effects show its first argument. */
  private static final Summary USES_ARGUMENT =
      new Summary(
          List.of(
              new Access(
                  Kind.LOAD, 0, 0, Value.of(ARGUMENT.term()), Value.ZERO, Value.ZERO, false, 1)),
          List.of(),
          List.of(),
          Summary.OPAQUE.result(),
          false);

  /** A function, analysed without a look into its callees. */
  private record Body(FlowGraph graph, Effects effects) {
    List<Integer> callsWith(Expression argument) {
      return IntStream.range(0, graph.size())
          .filter(node -> graph.node(node).isCall() && argument.equals(argumentOf(node)))
          .boxed()
          .toList();
    }

    /** An address on the stack leaves no effect, and so equals no other. */
    Expression argumentOf(int call) {
      return effects.at(call).isEmpty()
          ? Expression.unknown(call, 0)
          : effects.at(call).getFirst().word();
    }
  }

  private final FunctionTable table;
  private final Survey helpers;
  private final Map<Long, Body> bodies = new HashMap<>();

  KernelLocks(FunctionTable table) {
    this.table = table;
    helpers = new Survey(table);
  }

  /** The search takes seconds, so its result is kept in the user's cache. */
  public static List<LockPair> of(KernelImage kernel) {
    Path file =
        KernelCache.get(
            kernel.path(),
            "locks",
            () ->
                LockFinder.find(KernelFiles.open(kernel.path())).pairs().stream()
                    .map(pair -> pair.lock() + " " + pair.unlock() + " " + pair.kind() + "\n")
                    .collect(Collectors.joining())
                    .getBytes(UTF_8));
    try {
      return Files.readAllLines(file).stream().map(KernelLocks::parsePair).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static LockPair parsePair(String line) {
    String[] words = line.split(" ", -1);
    return new LockPair(
        Long.parseLong(words[0]), Long.parseLong(words[1]), LockKind.valueOf(words[2]));
  }

  Locks find() {
    List<LockPair> pairs = new ArrayList<>();
    Map<Long, LockProtocol> protocols = new TreeMap<>();
    for (Function function : table.byEntry().values()) {
      Optional<Acquisition> taken = fastPathOf(function);
      Optional<Long> unlock = taken.flatMap(found -> unlockOf(function, found));
      if (unlock.isPresent()) {
        pairs.add(new LockPair(function.entry(), unlock.get(), taken.orElseThrow().kind()));
        protocols.put(taken.orElseThrow().atomic().instruction(), taken.orElseThrow().protocol());
      }
    }
    return new Locks(pairs, protocols.keySet(), protocols, Set.of(), table.byEntry().size());
  }

  private Optional<Acquisition> fastPathOf(Function function) {
    if (!function.hasAtomic() || function.size() > LARGEST_FAST_PATH) {
      return Optional.empty();
    }
    Body body = bodyOf(function);
    return body.effects()
        .all()
        .filter(access -> access.isAttempt() || (access.kind() == Kind.ADD && access.step() > 0))
        .filter(
            atomic -> atomic.word().equals(ARGUMENT) && isOnEveryPath(body.graph(), atomic.node()))
        .filter(atomic -> decidesOnSlowPath(body, atomic.node()))
        .findFirst()
        .map(atomic -> Acquisition.onItsWord(kindOf(atomic), atomic));
  }

  private static LockKind kindOf(Access atomic) {
    return atomic.isAttempt() ? LockKind.TEST_AND_SET : LockKind.COUNTING;
  }

  private static boolean isOnEveryPath(FlowGraph graph, int atomic) {
    return atomic == 0
        || graph.after(0, node -> node == atomic).keySet().stream().noneMatch(graph::isExit);
  }

  private boolean decidesOnSlowPath(Body body, int atomic) {
    FlowGraph graph = body.graph();
    List<Integer> slow =
        body.callsWith(ARGUMENT).stream()
            .filter(call -> contends(graph.node(call).callee(), 1))
            .toList();
    Set<Integer> leadThere = new TreeSet<>(slow);
    leadThere.addAll(graph.before(slow, node -> node == atomic).keySet());
    return body.effects().testsOf(atomic).stream()
        .anyMatch(
            test -> graph.successors(test).intStream().filter(leadThere::contains).count() == 1);
  }

  /** Whether the function loops with an atomic on its argument, or passes that to one that does. */
  private boolean contends(long entry, int depth) {
    Function function = table.byEntry().get(entry);
    if (function == null || depth > DEEPEST_SLOW_PATH) {
      return false;
    }
    Body body = bodyOf(function);
    if (!function.hasAtomic()) {
      return function.size() <= LARGEST_FAST_PATH
          && body.callsWith(ARGUMENT).stream()
              .anyMatch(call -> contends(body.graph().node(call).callee(), depth + 1));
    }
    return !body.graph().loops((_, _) -> true).isEmpty()
        && body.effects()
            .all()
            .anyMatch(access -> access.isAtomic() && access.word().equals(ARGUMENT));
  }

  /** The function that undoes the atomic, and that most of the lock's users go on to call. */
  private Optional<Long> unlockOf(Function lock, Acquisition taken) {
    List<Set<Long>> votes =
        table.byEntry().values().stream()
            .filter(user -> user.callees().contains(lock.entry()))
            .sorted(Comparator.comparingLong(Function::size))
            .map(user -> releasers(bodyOf(user), lock.entry(), taken))
            .filter(releasers -> !releasers.isEmpty())
            .limit(SAMPLED_USERS)
            .toList();
    return Usage.majority(votes).findFirst();
  }

  private Set<Long> releasers(Body user, long lock, Acquisition taken) {
    FlowGraph graph = user.graph();
    Set<Long> found = new TreeSet<>();
    for (int call = 0; call < graph.size(); call++) {
      if (graph.node(call).callee() == lock) {
        Set<Integer> later = graph.after(call, _ -> false).keySet();
        user.callsWith(user.argumentOf(call)).stream()
            .filter(later::contains)
            .map(node -> graph.node(node).callee())
            .filter(callee -> undoes(helpers.summary(callee), taken))
            .forEach(found::add);
      }
    }
    return found;
  }

  private static boolean undoes(Summary unlock, Acquisition taken) {
    return unlock.isBrief() && unlock.accesses().stream().anyMatch(taken::isUndoneBy);
  }

  private Body bodyOf(Function function) {
    return bodies.computeIfAbsent(
        function.entry(),
        _ -> {
          FlowGraph graph = table.graphOf(function);
          return new Body(
              graph, graph.size() == 0 ? new Effects() : DataFlow.of(graph, _ -> USES_ARGUMENT));
        });
  }
}
