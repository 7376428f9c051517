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
              Access.own(Kind.LOAD, 0, new Value(ARGUMENT, Origins.NONE), Value.ZERO, Value.ZERO)
                  .passedUp(false)),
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

  private final Code code;
  private final FunctionTable table;
  private final Survey helpers;
  private final Map<Long, Body> bodies = new HashMap<>();

  private KernelLocks(Code code, FunctionTable table) {
    this.code = code;
    this.table = table;
    helpers = Survey.onDemand(code, table);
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
      return Files.readAllLines(file).stream()
          .map(line -> line.split(" ", -1))
          .map(
              words ->
                  new LockPair(
                      Long.parseLong(words[0]),
                      Long.parseLong(words[1]),
                      LockKind.valueOf(words[2])))
          .toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static Locks find(Code code, FunctionTable table) {
    return new KernelLocks(code, table).find();
  }

  private Locks find() {
    List<LockPair> pairs = new ArrayList<>();
    Map<Long, LockProtocol> protocols = new TreeMap<>();
    for (Function function : table.byEntry().values()) {
      Optional<Acquisition> taken = fastPathOf(function);
      Optional<Long> unlock = taken.flatMap(found -> unlockOf(function, found));
      if (unlock.isPresent()) {
        LockKind kind = taken.orElseThrow().kind();
        pairs.add(new LockPair(function.entry(), unlock.get(), kind));
        protocols.put(taken.orElseThrow().atomic().instruction(), LockProtocol.onItsWord(kind));
      }
    }
    return new Locks(
        pairs, new TreeSet<>(protocols.keySet()), protocols, Set.of(), table.byEntry().size());
  }

  private Optional<Acquisition> fastPathOf(Function function) {
    if (!function.hasAtomic() || function.size() > LARGEST_FAST_PATH) {
      return Optional.empty();
    }
    Body body = bodyOf(function);
    for (int node : body.effects().accesses().keySet()) {
      for (Access access : body.effects().at(node)) {
        boolean counts = access.kind() == Kind.ADD && access.step() > 0;
        if ((counts || access.isAttempt())
            && access.word().equals(ARGUMENT)
            && isOnEveryPath(body.graph(), node)
            && decidesOnSlowPath(body, node)) {
          LockKind kind = counts ? LockKind.COUNTING : LockKind.TEST_AND_SET;
          return Optional.of(new Acquisition(node, kind, access, ARGUMENT));
        }
      }
    }
    return Optional.empty();
  }

  private static boolean isOnEveryPath(FlowGraph graph, int atomic) {
    return atomic == 0
        || graph.after(0, node -> node == atomic).keySet().stream()
            .noneMatch(node -> graph.node(node).isExit());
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

  /**
   * Whether the function has a loop and its own atomic on its argument, or passes that on to one.
   */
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
    return !Loops.in(body.graph(), (_, _) -> true).isEmpty()
        && body.effects().accesses().values().stream()
            .flatMap(List::stream)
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
    Map<Long, Integer> counts = new TreeMap<>();
    votes.forEach(vote -> vote.forEach(unlock -> counts.merge(unlock, 1, Integer::sum)));
    return counts.entrySet().stream()
        .filter(count -> 2 * count.getValue() >= votes.size())
        .max(Map.Entry.comparingByValue())
        .map(Map.Entry::getKey);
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
          FlowGraph graph = FlowGraphBuilder.build(code, table, function);
          return new Body(
              graph, graph.size() == 0 ? new Effects() : DataFlow.of(graph, _ -> USES_ARGUMENT));
        });
  }
}
