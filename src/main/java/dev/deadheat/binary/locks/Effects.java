package dev.deadheat.binary.locks;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What each node of one function does, as far as locks go. */
final class Effects {
  private final Map<Integer, List<Access>> accesses = new LinkedHashMap<>();
  private final Map<Integer, Value> conditions = new LinkedHashMap<>();
  private final Map<Integer, List<Integer>> branchesByRead = new HashMap<>();
  private final List<Wait> calleeWaits = new ArrayList<>();
  private final List<Acquisition> calleeAcquisitions = new ArrayList<>();
  private @Nullable Value result;

  void add(Access access) {
    accesses.computeIfAbsent(access.node(), _ -> new ArrayList<>()).add(access);
  }

  void addBranch(int node, Value condition) {
    conditions.put(node, condition);
    for (int read : condition.origins().reads()) {
      branchesByRead.computeIfAbsent(read, _ -> new ArrayList<>()).add(node);
    }
  }

  void addResult(Value value) {
    result = result == null ? value : result.merge(value, 0, 0);
  }

  /** In the order of the flow. */
  Stream<Access> all() {
    return accesses.values().stream().mapMulti(List::forEach);
  }

  Set<Integer> accessingNodes() {
    return accesses.keySet();
  }

  void replaceAll(UnaryOperator<Access> change) {
    accesses.values().forEach(here -> here.replaceAll(change));
  }

  List<Access> at(int node) {
    return accesses.getOrDefault(node, List.of());
  }

  boolean has(int node, Predicate<Access> wanted) {
    List<Access> here = accesses.get(node);
    return here != null && here.stream().anyMatch(wanted);
  }

  /** The flags at a branch. The expression is what the zero flag describes, if that is known. */
  Value condition(int branch) {
    return conditions.getOrDefault(branch, Value.ZERO);
  }

  /** The branches that depend on what the node read. */
  List<Integer> testsOf(int node) {
    return branchesByRead.getOrDefault(node, List.of());
  }

  List<Wait> calleeWaits() {
    return calleeWaits;
  }

  List<Acquisition> calleeAcquisitions() {
    return calleeAcquisitions;
  }

  /** A result that differs from path to path depends on the branches, too. */
  Value result() {
    Value value = result == null ? Summary.OPAQUE.result() : result;
    if (value.expression().contains(Term.Unknown.class::isInstance)) {
      for (Value condition : conditions.values()) {
        value = value.alsoFrom(condition.origins());
      }
    }
    return value;
  }
}
